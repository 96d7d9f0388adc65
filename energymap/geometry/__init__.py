"""From an energy to a metric, a graph, routes and geodesics."""
