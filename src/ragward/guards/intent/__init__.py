"""What a question is for: the input to the policy's `ask:<intent>` rules."""
