# Flat on the data, steep off it.
defaults:
  - /schema@_here_: energymap.metrics.barrier.Barrier
