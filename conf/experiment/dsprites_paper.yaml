# @package _global_
# The paper's sizes, for a GPU: 4 x 32 x 32 latents and its transformer. It gives no training
# schedule and no metric, so those are ours.
defaults:
  - dsprites

encode:
  size: 256

model:
  width: 256
  depth: 8
  heads: 4
  patch: 2
  steps: 20000
  batch_size: 64
  learning_rate: 5e-4
  ema: 0.999
  check_every: 1000
