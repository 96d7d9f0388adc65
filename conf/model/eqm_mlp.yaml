# An MLP's energy, learned by equilibrium matching. For points of any kind.
defaults:
  - /schema@_here_: energymap.training.eqm.options.MatchedMLP
