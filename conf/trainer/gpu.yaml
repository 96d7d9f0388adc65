# A CUDA GPU, or an error.
defaults:
  - /schema@_here_: energymap.training.context.Hardware
accelerator: cuda
