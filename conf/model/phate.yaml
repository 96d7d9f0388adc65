# Baseline: PHATE, from the baselines extra.
defaults:
  - /schema@_here_: energymap.evaluation.baselines.PHATE
