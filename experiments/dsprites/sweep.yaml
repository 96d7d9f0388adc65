# `python scripts/dsprites_study.py` runs each row as `energymap experiment=dsprites OVERRIDES`.
seeds: [0, 1, 2]

rows:
  Transformer, wall: ""
  Transformer, wall, no fence: model.fence=0
  Transformer as published, affine: >-
    metric=affine model.fence=0
    model.objective.flatness=0 model.objective.chords=0
  MLP, wall: model=eqm_mlp
  MLP, wall, no fence: model=eqm_mlp model.fence=0
  MLP, wall, k = 15: model=eqm_mlp graph.n_neighbors=15
  MLP, barrier: model=eqm_mlp metric=barrier
  MLP, affine: model=eqm_mlp metric=affine
  MLP, inverse: model=eqm_mlp metric=inverse
  Kernel density, wall: model=kde
  Kernel density, barrier: model=kde metric=barrier
  Kernel density, affine: model=kde metric=affine
  Kernel density, inverse: model=kde metric=inverse
  Kernel density, 1/p: model=kde metric=density
  Isomap, k = 5: model=isomap model.n_neighbors=5
  Isomap, k = 10: model=isomap model.n_neighbors=10
  Isomap, k = 20: model=isomap model.n_neighbors=20
  Isomap, k = 30: model=isomap model.n_neighbors=30
  Isomap, k = 50: model=isomap model.n_neighbors=50
  Isomap, k = 100: model=isomap model.n_neighbors=100

# The paths that are decoded and scored, for each seed.
pairs: 8
frames: 13
paths:
  Transformer, wall: [linear, straight start, graph route, graph start, on the data]
  Transformer, wall, no fence: [graph start]
  MLP, wall: [graph start]
  Kernel density, barrier: [graph start]
