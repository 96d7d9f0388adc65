# @package _global_
# The paper's spiral under its mixture energy, with g = 1/p.
defaults:
  - override /dataset: spiral
  - override /model: mixture
  - override /metric: density
  - override /graph: knn
  - override /embed: mds

embed:
  n_components: 1
