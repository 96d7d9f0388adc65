# Baseline: scikit-learn's t-SNE.
defaults:
  - /schema@_here_: energymap.evaluation.baselines.TSNE
