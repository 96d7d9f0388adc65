# @package _global_
# The dual autoencoder on CIFAR-10, as in the tables.
defaults:
  - override /dataset: cifar10
  - override /model: dual_ae
  - override /evaluate: probes

model:
  epochs: 5
  batch_size: 256
  learning_rate: 0.002
  weight_decay: 0.01
  finetune:
    epochs: 20
    batch_size: 512
    learning_rate: 0.002
    weight_decay: 0.1
    shift: 2
    flip: true
