# Baseline: locality preserving projections.
defaults:
  - /schema@_here_: energymap.evaluation.projections.LPP
