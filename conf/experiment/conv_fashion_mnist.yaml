# @package _global_
# The convolutional dual autoencoder on Fashion-MNIST, as in the tables.
defaults:
  - override /dataset: fashion_mnist
  - override /model: dual_conv
  - override /evaluate: probes

model:
  epochs: 1
  finetune:
    epochs: 7
    learning_rate: 0.008
    shift: 1
    weight_decay: 0.05
