# MNIST: 70,000 handwritten digits at 28 x 28.
defaults:
  - /schema@_here_: energymap.data.datasets.mnist.MNIST
