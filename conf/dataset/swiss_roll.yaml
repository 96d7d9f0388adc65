# A Swiss roll, with optional noise and outliers.
defaults:
  - /schema@_here_: energymap.data.datasets.swiss_roll.SwissRoll
