# Lowest along the middle of the data. It shapes paths, and leaves the map's distances plain.
defaults:
  - /schema@_here_: energymap.metrics.valley.Valley
