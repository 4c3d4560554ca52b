"""The SQL catalog, which is the truth, and the search indexes derived from it."""
