"""Named data sets, users' files and codecs."""
