"""Geodesics: splines, and the solvers that shorten them."""
