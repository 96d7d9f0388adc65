# A Poincare-ball autoencoder and its Euclidean twin, with one joined code.
defaults:
  - /schema@_here_: energymap.training.autoencoder.options.Autoencoder
