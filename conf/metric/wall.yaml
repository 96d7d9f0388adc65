# 1 on the data, then quadratic in the energy. For learned energies, which are level on the data.
defaults:
  - /schema@_here_: energymap.metrics.wall.Wall
