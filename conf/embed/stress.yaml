# Stress minimisation, from the MDS map.
defaults:
  - /schema@_here_: energymap.embedding.stress.Stress
