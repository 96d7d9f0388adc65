# Your own table, arrays or folder of images, named by dataset.path.
defaults:
  - /schema@_here_: energymap.data.readers.file.File
