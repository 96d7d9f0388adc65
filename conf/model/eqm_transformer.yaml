# The paper's transformer, sized for a CPU and learned by equilibrium matching. For images and latents.
defaults:
  - /schema@_here_: energymap.training.eqm.options.MatchedTransformer
