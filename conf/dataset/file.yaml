# Your own table, arrays or folder of images, named by dataset.path.
defaults:
  - /schema@_here_: energymap.data.readers.file.File

# Pictures are read at the size that an image encoder takes, if there is one.
image_size: ${oc.select:encode.size,64}
