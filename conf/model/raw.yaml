# Baseline: no reduction. With evaluate=probes, it scores the rows themselves.
defaults:
  - /schema@_here_: energymap.evaluation.projections.Raw
  - override /encode@_global_.encode: identity
