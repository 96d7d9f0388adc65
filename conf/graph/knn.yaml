# Nearest neighbours, with pieces bridged.
defaults:
  - /schema@_here_: energymap.graph.knn.KnnGraph
