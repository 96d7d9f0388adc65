# A search run by W&B's own agents. It needs an account: see sweeps.md.
project: energymap
method: bayes
run_cap: 8
metric:
  name: scores/unexplained
  goal: minimize
parameters:
  graph.n_neighbors:
    values: [5, 10, 20, 40]
  embed:
    values: [mds, stress]
command:
  - energymap
  - dataset=swiss_roll
  - graph=knn
  - logger.mode=online
  - ${args_no_hyphens}
