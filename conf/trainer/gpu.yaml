# A CUDA GPU, or an error.
defaults:
  - /schema@_here_: energymap.training.distributed.context.Hardware
accelerator: cuda
