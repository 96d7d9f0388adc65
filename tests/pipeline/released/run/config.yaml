seed: 3
stages: null
force: []
saved: null
objective: null
outputs: outputs
cache: outputs/cache
dataset:
  path: points.csv
  subset: null
  label: side
  truth: []
  features: null
  drop: []
  annotations: null
  header: null
  separator: null
  decimal: null
  skip_lines: 0
  encoding: utf-8-sig
  array: null
  log_counts: true
  image_shape: null
  image_size: 64
  pixel_range: null
  _target_: energymap.data.file.File
model:
  bandwidth: null
  centres: 1024
  _target_: energymap.energies.kde.KernelDensity
encode:
  dimensions: 50
  distance: euclidean
  _target_: energymap.data.pca.Pca
metric:
  measure: surface
  foot: 6.0
  steepness: 1.3
  _target_: energymap.geometry.barrier.Barrier
graph:
  n_neighbors: null
  search: auto
  _target_: energymap.geometry.graph.KnnGraph
route:
  landmarks: null
  anchors: 4
  start: graph
  _target_: energymap.geometry.landmarks.Landmarks
refine:
  waypoints: 128
  tolerance: 0.001
  steps: 2
  _target_: energymap.geometry.newton.Newton
embed:
  n_components: 2
  _target_: energymap.embedding.mds.ClassicalMds
evaluate:
  n_neighbors: 10
  sample: 2000
  distance: null
  votes: 10000
  _target_: energymap.evaluation.scores.Scoring
trainer:
  accelerator: auto
  devices: 1
  num_nodes: 1
  precision: auto
  progress: true
  _target_: energymap.training.context.Hardware
logger:
  _target_: energymap.pipeline.tracking.Silent
