from dataclasses import replace

import numpy as np
import pytest

from energymap.context import Context
from energymap.data.dataset import Dataset
from energymap.embedding.mds import ClassicalMds
from energymap.geometry.newton import Newton
from energymap.graph.landmarks import Landmarks
from energymap.report import images
from energymap.stages.energy_map import fit_map
from energymap.stages.image_figures import LINEAR, ROUTE, image_panels, interpolate
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner

PLAN = Plan(route=Landmarks(anchors=3), refine=Newton(waypoints=16, steps=2))


def sliding(channels=1, count=60):
    """A bar that moves across 4 x 10 pictures."""
    bar = np.exp(-((np.arange(10) - np.linspace(1, 8, count)[:, None]) ** 2))
    return Dataset(np.tile(bar, 4 * channels), shape=(channels, 4, 10))


@pytest.mark.parametrize(("channels", "axes", "count"), [(1, 1, 60), (3, 3, 60), (1, 2, 4)])
def test_any_images_get_their_figures(channels, axes, count):
    dataset = sliding(channels, count)
    fitted, _ = fit_map(dataset, replace(PLAN, embed=ClassicalMds(n_components=axes)), Runner())
    panels, notes = image_panels(fitted, dataset, Context())
    assert notes == []
    assert set(images.figures(panels)) == {"map_images", "paths_decoded", "paths_nearest"}


def test_a_thumbnail_stands_at_its_own_row():
    dataset = sliding()
    dataset.features = np.random.default_rng(0).permutation(np.tile(dataset.features, (2, 1)))
    fitted, _ = fit_map(dataset, PLAN, Runner())
    panels = image_panels(fitted, dataset, Context())[0]
    for node, image in panels.thumbnails.items():
        row = np.abs(dataset.features - image.ravel()).sum(axis=1).argmin()
        np.testing.assert_array_equal(panels.plane[node], fitted.embedding[row])


def test_a_route_keeps_the_bar_that_a_line_fades():
    fitted, _ = fit_map(sliding(), PLAN, Runner())
    ends = fitted.encode(sliding().features[[0, -1]], Context())[None]
    line, route = (interpolate(fitted, ends, kind, 5, Context())[0] for kind in (LINEAR, ROUTE))
    np.testing.assert_allclose(route[[0, -1]], ends[0])
    assert line[2].max() < 0.6 < route.max(axis=1).min()


@pytest.mark.parametrize(("shape", "notes"), [(None, 0), ((4, 1, 10), 1)])
def test_other_rows_get_none(shape, notes):
    dataset = replace(sliding(), shape=shape)
    fitted, _ = fit_map(dataset, PLAN, Runner())
    panels, found = image_panels(fitted, dataset, Context())
    assert panels is None
    assert len(found) == notes
