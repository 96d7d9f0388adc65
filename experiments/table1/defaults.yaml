# Written by `make tables`: the defaults that the keys in results.jsonl refer to.
Autoencoder:
  batch_size: 128
  branches: [hyperbolic, euclidean]
  channels: []
  code_size: 16
  curvature: 0.1
  distance: euclidean
  epochs: null
  finetune: {batch_size: 128, brightness: 0.0, dropout: 0.1, epochs: null, erase: 0,
    flip: false, learning_rate: 0.004, mixup: false, shift: 0, smoothing: 0.1, weight_decay: 0.3}
  hidden: null
  learning_rate: 0.004
  loss: {alignment: 0.001, euclidean: 0.1, geodesic: 0.1, reconstruction: 1.0}
  n_neighbors: 10
  weight_decay: 0.1
Eigenmaps: {n_neighbors: 10}
LLE: {method: standard, n_neighbors: 5}
LPP: {n_neighbors: 10}
PCA: {}
Probes: {rows: test, split: official}
Raw: {}
USPS: {path: null, split: all, subset: null}
YaleB: {path: null, split: all, subset: null, train_per_subject: 32}
