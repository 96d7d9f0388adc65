# A neighbour embedding, for clustered data.
defaults:
  - /schema@_here_: energymap.embedding.neighbour.NeighbourEmbedding
