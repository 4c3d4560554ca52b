"""Golden sets, tuning, experiments and index releases."""
