# g = 1 / (alpha exp(-E) + beta).
defaults:
  - /schema@_here_: energymap.metrics.forms.Inverse
