# A plain autoencoder: one Euclidean branch, and no neighbour term.
defaults:
  - /schema@_here_: energymap.training.autoencoder.options.Autoencoder
branches: [euclidean]
loss:
  euclidean: 0.0
