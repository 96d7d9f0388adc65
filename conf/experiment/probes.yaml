# @package _global_
# A baseline under the autoencoder's protocol, with a code as wide as the dual model's.
defaults:
  - override /dataset: usps
  - override /encode: identity
  - override /model: pca
  - override /evaluate: probes

embed:
  n_components: 32
