# @package _global_
# The dual autoencoder on CIFAR-10, as in the tables.
defaults:
  - override /dataset: cifar10
  - override /model: dual_ae
  - override /evaluate: probes

model:
  epochs: 2
  batch_size: 512
  learning_rate: 0.002
  weight_decay: 0.01
  finetune:
    epochs: 8
    batch_size: 512
    learning_rate: 0.002
    weight_decay: 0.3
    flip: true
