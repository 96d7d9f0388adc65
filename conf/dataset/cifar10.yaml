# CIFAR-10: 60,000 colour photographs at 32 x 32.
defaults:
  - /schema@_here_: energymap.data.datasets.cifar10.CIFAR10
