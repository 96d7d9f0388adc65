# No W&B. The run's folder still has everything.
defaults:
  - /schema@_here_: energymap.pipeline.tracking.loggers.Silent
