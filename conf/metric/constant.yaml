# g = 1: with refine=none, Isomap.
defaults:
  - /schema@_here_: energymap.metrics.forms.Constant
