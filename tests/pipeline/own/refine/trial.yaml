defaults:
  - /schema@_here_: trials.TrialSolver
