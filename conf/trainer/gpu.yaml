# A CUDA GPU, or an error.
defaults:
  - /schema@_here_: energymap.training.distributed.hardware.Hardware
accelerator: cuda
