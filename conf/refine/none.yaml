# Graph routes as they are.
defaults:
  - /schema@_here_: energymap.geometry.solver.Unrefined
