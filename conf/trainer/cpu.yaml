# The CPU, even beside a GPU.
defaults:
  - /schema@_here_: energymap.training.distributed.hardware.Hardware
accelerator: cpu
