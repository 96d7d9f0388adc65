# Principal components of wide rows; narrow rows stay as they are.
defaults:
  - /schema@_here_: energymap.data.codecs.pca.Pca
