# g = 1 / p^power.
defaults:
  - /schema@_here_: energymap.metrics.forms.Density
