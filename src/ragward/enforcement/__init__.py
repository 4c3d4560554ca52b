"""The only way that content is read, sent to a model or released."""
