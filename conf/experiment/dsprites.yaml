# @package _global_
# The paper's dSprites map, sized for a CPU: 64 px, so 4 x 8 x 8 latents, and a small transformer.
defaults:
  - override /dataset: dsprites
  - override /encode: sd_vae
  - override /model: eqm_transformer
  - override /metric: wall
  - override /graph: knn
  - override /refine: coarse
  - override /embed: mds

graph:
  n_neighbors: 80  # the energy prices the long edges that cut corners
