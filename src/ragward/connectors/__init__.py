"""Outside systems as sources of files."""
