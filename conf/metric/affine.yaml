# g = alpha E + beta.
defaults:
  - /schema@_here_: energymap.metrics.forms.Affine
