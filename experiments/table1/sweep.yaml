# Every method runs on every data set. {name} stands for the data set's value.
all: evaluate.split={split} trainer.precision=bf16-mixed trainer.progress=false logger=none

data:
  USPS, random split: {name: usps, split: random, seeds: [0, 1, 2], lpp: 5, eigenmaps: 10, lle: 5}
  Yale B: {name: yaleb, split: official, seeds: [0, 1, 2], lpp: 800, eigenmaps: 1, lle: 200}
  USPS, official split: {name: usps, split: official, seeds: [0, 1, 2], lpp: 5, eigenmaps: 10, lle: 5}

methods:
  Dual model: experiment=dual_{name}
  AE: experiment=dual_{name} model=ae
  Two Euclidean branches: experiment=dual_{name} model.branches=[euclidean,euclidean]
  Nearly flat ball: experiment=dual_{name} model.curvature=0.000001
  Curvature 1: experiment=dual_{name} model.curvature=1
  Hyperbolic branch alone: experiment=dual_{name} model.branches=[hyperbolic]
  Euclidean branch alone: experiment=dual_{name} model.branches=[euclidean]
  No geodesic term: experiment=dual_{name} model.loss.geodesic=0
  No Euclidean term: experiment=dual_{name} model.loss.euclidean=0
  No alignment term: experiment=dual_{name} model.loss.alignment=0
  No reconstruction term: experiment=dual_{name} model.loss.reconstruction=0
  Raw pixels: experiment=probes dataset={name} model=raw
  PCA: experiment=probes dataset={name} model=pca
  LPP: experiment=probes dataset={name} model=lpp model.n_neighbors={lpp}
  Laplacian eigenmaps: experiment=probes dataset={name} model=eigenmaps model.n_neighbors={eigenmaps}
  LLE: experiment=probes dataset={name} model=lle model.n_neighbors={lle}
