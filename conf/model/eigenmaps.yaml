# Baseline: Laplacian eigenmaps.
defaults:
  - /schema@_here_: energymap.evaluation.projections.Eigenmaps
