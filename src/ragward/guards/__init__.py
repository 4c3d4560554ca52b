"""Checks on text: personal data, intent, prompt injection and faithfulness."""
