"""The audit log: writing it, proving it, reading it and erasing from it."""
