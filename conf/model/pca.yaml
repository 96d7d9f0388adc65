# Baseline: principal components.
defaults:
  - /schema@_here_: energymap.evaluation.baselines.PCA
