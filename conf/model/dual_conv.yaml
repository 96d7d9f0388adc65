# The two branches as heads of one convolutional trunk. For images.
defaults:
  - /schema@_here_: energymap.training.autoencoder.options.Autoencoder
channels: [24, 48]
hidden: [64]
epochs: 5
finetune:
  epochs: 8
  dropout: 0.0
