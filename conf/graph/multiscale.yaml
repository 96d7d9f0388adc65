# Nets of several scales, of which the truest is kept, or else the rows' own neighbours.
defaults:
  - /schema@_here_: energymap.embedding.multiscale.Multiscale
