"""Search indexes. Each stores what search needs and returns node ids."""
