"""From a question to a governed answer."""
