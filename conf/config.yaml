defaults:
  - _self_
  - dataset: spiral
  - encode: pca
  - model: knn
  - metric: auto
  - graph: multiscale
  - route: landmarks
  - refine: newton
  - embed: auto
  - evaluate: default
  - trainer: auto
  - logger: wandb
  - experiment: null
  - override hydra/hydra_logging: brief
  - override hydra/job_logging: none  # each job keeps its own log

seed: 0
stages: null  # stop after the last of these, as in stages=[train]
force: []  # compute these stages again, or [all]
saved: null  # a run's folder, whose codec and energy are used instead of fitting new ones
objective: null  # the score that a job returns to Optuna
figures: []  # formats beside PNG, as in figures=[pdf,svg]
outputs: outputs
cache: ${outputs}/cache

hydra:
  job:
    chdir: false
  # The microseconds keep simultaneous launches apart.
  run:
    dir: ${outputs}/runs/${now:%Y-%m-%d_%H-%M-%S-%f}
  sweep:
    dir: ${outputs}/sweeps/${now:%Y-%m-%d_%H-%M-%S-%f}
