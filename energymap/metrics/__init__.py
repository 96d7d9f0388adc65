"""From an energy to a metric, and a path's length under it."""
