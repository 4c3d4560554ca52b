"""The hash chain: append, sign and verify."""
