# USPS: 9,298 handwritten digits at 16 x 16.
defaults:
  - /schema@_here_: energymap.data.datasets.usps.USPS
