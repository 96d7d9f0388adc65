# The CPU, even beside a GPU.
defaults:
  - /schema@_here_: energymap.training.distributed.context.Hardware
accelerator: cpu
