# The valley for the default energy, and the barrier for any other.
defaults:
  - /schema@_here_: energymap.metrics.auto.AutoMetric
