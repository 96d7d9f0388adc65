# The CPU, even beside a GPU.
defaults:
  - /schema@_here_: energymap.training.context.Hardware
accelerator: cpu
