# A search run by W&B's own agents. It needs an account: see sweeps.md.
project: energymap
method: bayes
run_cap: 20
metric:
  name: scores/unexplained
  goal: minimize
parameters:
  graph.n_neighbors:
    values: [5, 10, 20, 40]
  model.bandwidth:
    values: [0.25, 0.5, 1.0, 2.0]
command:
  - energymap
  - dataset=swiss_roll
  - model=kde
  - logger.mode=online
  - ${args_no_hyphens}
