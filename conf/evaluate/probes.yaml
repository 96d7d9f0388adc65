# Classifiers on the frozen code, fitted to training rows and scored on the others.
defaults:
  - /schema@_here_: energymap.evaluation.probes.Probes
