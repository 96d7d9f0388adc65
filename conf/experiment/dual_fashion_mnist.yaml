# @package _global_
# The dual autoencoder on Fashion-MNIST, as in the tables.
defaults:
  - override /dataset: fashion_mnist
  - override /model: dual_ae
  - override /evaluate: probes

model:
  epochs: 3
  batch_size: 256
  weight_decay: 0.01
  finetune:
    epochs: 40
    batch_size: 512
    learning_rate: 0.006
    weight_decay: 0.1
    smoothing: 0.02
    dropout: 0.05
    mixup: true
