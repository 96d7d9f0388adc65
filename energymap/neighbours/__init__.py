"""Nearest-neighbour search and sampling."""
