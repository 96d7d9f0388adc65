# @package _global_
# The convolutional dual autoencoder on CIFAR-10, as in the tables.
defaults:
  - override /dataset: cifar10
  - override /model: dual_conv
  - override /evaluate: probes

model:
  epochs: 1
  channels: [24, 64, 128]
  finetune:
    epochs: 6
    learning_rate: 0.008
    flip: true
    weight_decay: 0.05
