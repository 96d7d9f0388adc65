# The preconditioned solver, which needs no step size.
defaults:
  - /schema@_here_: energymap.geometry.newton.Newton
