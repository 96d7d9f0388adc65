# A kernel density fitted to the points.
defaults:
  - /schema@_here_: energymap.energies.kde.KernelDensity
