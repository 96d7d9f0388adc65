# Routes from landmarks to every point, and between anchors.
defaults:
  - /schema@_here_: energymap.graph.landmarks.Landmarks
