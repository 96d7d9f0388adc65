defaults:
  - /schema@_here_: trials.Trial
