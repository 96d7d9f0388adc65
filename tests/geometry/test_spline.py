import numpy as np
import pytest
import torch
from scipy.interpolate import BSpline

from energymap.geometry.spline import spline


@pytest.mark.parametrize("intervals", [4, 8, 64])
def test_the_matrices_match_scipys_splines(intervals):
    knots = np.pad(np.linspace(0, 1, intervals + 1), 3, mode="edge")
    oracle = BSpline(knots, np.eye(intervals + 3), 3)
    nodes = np.polynomial.legendre.leggauss(2)[0]
    gauss = (np.arange(intervals)[:, None] + (nodes + 1) / 2).ravel() / intervals
    found = spline(intervals, 129, torch.float64, torch.device("cpu"))
    np.testing.assert_allclose(found.draw, oracle(np.linspace(0, 1, 129)), atol=1e-12)
    np.testing.assert_allclose(found.B, oracle(gauss), atol=1e-12)
    np.testing.assert_allclose(found.dB * len(gauss), oracle(gauss, nu=1), atol=1e-10)
