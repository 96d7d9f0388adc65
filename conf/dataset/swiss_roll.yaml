# A Swiss roll, with optional noise and outliers.
defaults:
  - /schema@_here_: energymap.data.swiss_roll.SwissRoll
