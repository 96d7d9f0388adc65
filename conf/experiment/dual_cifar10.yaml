# @package _global_
# The dual autoencoder on CIFAR-10, as in the tables.
defaults:
  - override /dataset: cifar10
  - override /model: dual_ae
  - override /evaluate: probes

model:
  epochs: 3
