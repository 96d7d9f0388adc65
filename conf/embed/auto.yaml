# MDS where the distances fit the map, and otherwise the neighbour layout.
defaults:
  - /schema@_here_: energymap.embedding.auto.AutoLayout
