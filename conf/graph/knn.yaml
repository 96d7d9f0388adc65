# Nearest neighbours, with pieces bridged.
defaults:
  - /schema@_here_: energymap.geometry.graph.KnnGraph
