# One GPU if there is one, otherwise the CPU.
defaults:
  - /schema@_here_: energymap.training.distributed.hardware.Hardware
