"""The neighbour graph, and shortest routes through it."""
