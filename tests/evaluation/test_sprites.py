import os
from pathlib import Path

import numpy as np
import pytest

from energymap.data.datasets.dsprites import DSprites
from energymap.evaluation.sprites import ellipse_error, ellipses, path_scores

REAL = Path(os.environ.get("ENERGYMAP_DATA", "")) / "dsprites" / "dsprites_random20000.npz"
ENDS = np.array([[18.3, 20.7, 0.63], [45.1, 41.4, 0.97]])


def test_an_ellipse_is_found_between_the_grids_points():
    assert ellipse_error(ellipses(ENDS)).max() < 0.02


def test_fading_doubling_and_turning_are_errors():
    small, large = ellipses(ENDS)
    turned = large.reshape(64, 64).T.ravel()
    errors = ellipse_error(np.stack([0.6 * large, small + large, turned, 0 * large]))
    assert errors[[0, 1, 3]] == pytest.approx(
        [0.4, small.sum() / (small + large).sum(), 1], abs=0.02
    )
    assert errors[2] > 0.4


@pytest.mark.skipif(not REAL.exists(), reason="needs dSprites")
def test_real_ellipses_have_almost_no_error():
    images = DSprites(str(REAL), position_step=1, subset=20).load(0).features
    assert ellipse_error(images).mean() < 0.02


def test_gliding_beats_fading_and_leaping():
    glide = ellipses(np.linspace(*ENDS, 13))
    fade = np.linspace(glide[0], glide[-1], 13)
    leap = glide[[0] * 6 + [-1] * 7]
    gliding, fading, leaping = (path_scores(frames[None]) for frames in (glide, fade, leap))
    assert gliding["ellipse_error"] < 0.03 < 0.4 < fading["ellipse_error"]
    assert leaping["jump"] == pytest.approx(np.linalg.norm(glide[0] - glide[-1]))
    assert gliding["jump"] < 0.6 * leaping["jump"]
    assert leaping["swerve"] == pytest.approx(np.hypot(*np.diff(ENDS, axis=0)[0, :2]), abs=0.5)
    assert gliding["swerve"] < 1
