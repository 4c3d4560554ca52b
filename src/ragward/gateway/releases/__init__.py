"""Index versions, the exam that they must pass, tuning and experiments."""
