"""Turns a checkpoint into a prepared model. Runs in a child process, which takes its memory with it."""
