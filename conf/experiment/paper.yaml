# @package _global_
# The paper's method as written: a published metric, and Algorithm 2 between all pairs of queries.
defaults:
  - override /model: kde
  - override /metric: inverse
  - override /graph: knn
  - override /refine: algorithm2
  - override /embed: mds

graph:
  n_neighbors: 10

route:
  landmarks: 24
  anchors: 24
