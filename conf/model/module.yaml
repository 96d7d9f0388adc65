# Your own trained network: model.network=module.Class model.weights=FILE.
defaults:
  - /schema@_here_: energymap.energies.module.Module
  - override /encode@_global_.encode: identity  # it was trained on the rows as they are
