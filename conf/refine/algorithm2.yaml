# The paper's gradient descent, as written.
defaults:
  - /schema@_here_: energymap.geometry.algorithm2.Algorithm2
