# @package _global_
# USPS digits in the Poincare disk, from a model whose branches have two columns each.
defaults:
  - override /dataset: usps
  - override /model: dual_ae

model:
  code_size: 2
  curvature: 1.0
  finetune:
    epochs: 0
