# dSprites; by default the 1,536 unrotated ellipses at even positions.
defaults:
  - /schema@_here_: energymap.data.datasets.dsprites.DSprites
