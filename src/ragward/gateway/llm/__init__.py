"""Calling LLMs through the OpenAI protocol."""
