"""`fedmem sync`: keeping the clones of one vault level through git."""
