# Extended Yale B: 2,414 faces of 38 people at 32 x 32.
defaults:
  - /schema@_here_: energymap.data.datasets.yaleb.YaleB
