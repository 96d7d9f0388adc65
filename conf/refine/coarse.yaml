# The default solver to within 1%, in half the time. For energies that are costly to evaluate.
defaults:
  - /schema@_here_: energymap.geometry.newton.Newton
waypoints: 32
tolerance: 0.01
