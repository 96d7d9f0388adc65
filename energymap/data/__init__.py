"""Data sets: named ones, users' files, and codecs."""
