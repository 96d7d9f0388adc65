# The paper's Gaussian mixture along the spiral.
defaults:
  - /schema@_here_: energymap.energies.mixture.Mixture
