# @package _global_
# The dual autoencoder on Fashion-MNIST, as in the tables.
defaults:
  - override /dataset: fashion_mnist
  - override /model: dual_ae
  - override /evaluate: probes

model:
  epochs: 12
  batch_size: 256
  weight_decay: 0.01
  finetune:
    epochs: 120
    batch_size: 512
    learning_rate: 0.006
    weight_decay: 0.03
    smoothing: 0.0
    dropout: 0.05
    shift: 1
    erase: 10
    brightness: 0.3
