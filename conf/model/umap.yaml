# Baseline: UMAP, from the umap extra.
defaults:
  - /schema@_here_: energymap.evaluation.baselines.UMAP
