# @package _global_
# The dual autoencoder on MNIST, as in the tables.
defaults:
  - override /dataset: mnist
  - override /model: dual_ae
  - override /evaluate: probes

model:
  epochs: 12
  batch_size: 256
  weight_decay: 0.01
  finetune:
    epochs: 20
    batch_size: 512
    learning_rate: 0.006
    weight_decay: 0.15
    shift: 1
