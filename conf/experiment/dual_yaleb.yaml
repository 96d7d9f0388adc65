# @package _global_
# The dual autoencoder on Yale B, as in the tables.
defaults:
  - override /dataset: yaleb
  - override /model: dual_ae
  - override /evaluate: probes

model:
  epochs: 150
  batch_size: 64
  learning_rate: 0.002
  weight_decay: 0.01
  finetune:
    epochs: 60
    weight_decay: 0.05
