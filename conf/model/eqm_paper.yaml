# The transformer at the paper's size, for a GPU. The paper gives no schedule, so that is ours.
defaults:
  - /schema@_here_: energymap.training.eqm.options.MatchedTransformer
width: 256
depth: 8
steps: 20000
batch_size: 64
learning_rate: 0.0005
ema: 0.999
check_every: 1000
