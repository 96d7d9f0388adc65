# @package _global_
# The paper's sizes, for a GPU: 256 px, so 4 x 32 x 32 latents, and its transformer.
defaults:
  - override /dataset: dsprites
  - override /encode: sd_vae
  - override /model: eqm_paper
  - override /metric: wall
  - override /graph: knn
  - override /embed: mds
  - override /logger: none  # logger=wandb adds the curves

encode:
  size: 256

graph:
  n_neighbors: 80
