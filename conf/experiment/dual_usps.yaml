# @package _global_
# The dual autoencoder on USPS, as in the tables.
defaults:
  - override /dataset: usps
  - override /model: dual_ae
  - override /evaluate: probes

model:
  epochs: 50
