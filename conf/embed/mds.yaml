# Classical MDS on the landmarks.
defaults:
  - /schema@_here_: energymap.embedding.mds.ClassicalMds
