# Rows as they are.
defaults:
  - /schema@_here_: energymap.data.codecs.identity.Identity
