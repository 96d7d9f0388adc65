# g = 1 / p^power.
defaults:
  - /schema@_here_: energymap.geometry.metric.Density
