"""The Poincare ball, its layers, the dual model and its loss."""
