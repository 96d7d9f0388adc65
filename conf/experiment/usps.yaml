# @package _global_
# USPS digits under a learned energy.
defaults:
  - override /dataset: usps
  - override /model: eqm_mlp
  - override /metric: wall
  - override /embed: neighbour
