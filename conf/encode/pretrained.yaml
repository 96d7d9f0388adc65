# Photographs as the features of a pretrained image model, by default DINOv2.
defaults:
  - /schema@_here_: energymap.data.codecs.pretrained.Pretrained
