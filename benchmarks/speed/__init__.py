"""Ragward beside the stack that a team would assemble, in one run."""
