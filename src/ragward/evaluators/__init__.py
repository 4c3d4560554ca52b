"""Judging answers and retrieval."""
