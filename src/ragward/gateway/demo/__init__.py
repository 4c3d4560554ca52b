"""A fictional bank, for `ragward demo`. Its people, numbers and addresses are made up."""
