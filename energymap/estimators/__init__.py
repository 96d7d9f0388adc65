"""The scikit-learn face of the stages."""
