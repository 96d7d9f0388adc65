# Baseline: scikit-learn's Isomap.
defaults:
  - /schema@_here_: energymap.evaluation.baselines.Isomap
