# @package _global_
# The convolutional dual autoencoder on MNIST, as in the tables.
defaults:
  - override /dataset: mnist
  - override /model: dual_conv
  - override /evaluate: probes

model:
  epochs: 1
  finetune:
    epochs: 5
    learning_rate: 0.008
    shift: 2
    weight_decay: 0.05
