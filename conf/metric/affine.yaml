# g = alpha E + beta.
defaults:
  - /schema@_here_: energymap.geometry.metric.Affine
