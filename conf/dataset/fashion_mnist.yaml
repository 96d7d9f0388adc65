# Fashion-MNIST: 70,000 pictures of clothes at 28 x 28.
defaults:
  - /schema@_here_: energymap.data.datasets.mnist.FashionMNIST
