"""The stages of a map, and the order in which they run."""
