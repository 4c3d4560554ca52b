"""Ragward, a governed RAG gateway."""
