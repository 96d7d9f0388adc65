# @package _global_
# The dual autoencoder on Fashion-MNIST, as in the tables.
defaults:
  - override /dataset: fashion_mnist
  - override /model: dual_ae
  - override /evaluate: probes

model:
  epochs: 3
