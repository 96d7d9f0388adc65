# The paper's spiral.
defaults:
  - /schema@_here_: energymap.data.datasets.spiral.Spiral
