# One W&B run for each job, kept on this machine unless logger.mode=online.
defaults:
  - /schema@_here_: energymap.pipeline.tracking.loggers.Wandb
