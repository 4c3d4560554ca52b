"""From sources to tagged nodes: readers, labelling, chunking and sync."""
