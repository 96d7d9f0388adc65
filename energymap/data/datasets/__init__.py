"""Named data sets, downloaded or generated."""
