# From the distances to the nearest rows. It needs no training.
defaults:
  - /schema@_here_: energymap.energies.knn.NearestNeighbours
