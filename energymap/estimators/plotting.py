"""The estimators' figures and report."""

from energymap.estimators.base import Estimator


class Plotting(Estimator):
    pass
