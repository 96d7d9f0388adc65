# Baseline: scikit-learn's locally linear embedding.
defaults:
  - /schema@_here_: energymap.evaluation.baselines.LLE
