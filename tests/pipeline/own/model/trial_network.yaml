defaults:
  - /schema@_here_: trials.TrialNetwork
