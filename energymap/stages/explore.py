"""Everything that the report's script draws. Each part is bounded, whatever the data's size."""

import numpy as np

from energymap.context import Context
from energymap.data.codecs.pca import Pca
from energymap.data.dataset import Dataset
from energymap.neighbours.sampling import sample
from energymap.report.page.data import Json, columns, measurement, pack, sheet
from energymap.report.page.words import COLOURINGS
from energymap.stages.explore_faults import distance_error, false_neighbours
from energymap.stages.explore_paths import WAYPOINTS, Paths, anchor_paths, trace
from energymap.stages.fitted import FittedMap
from energymap.stages.refine import Refinement

MOST_ROWS = 100_000
MOST_THUMBNAILS = 3_000  # besides those of the paths' frames
_MOST_AXES = 6
_FRAMES = 9


def explore(
    context: Context,
    dataset: Dataset,
    embedding: np.ndarray,
    fitted: FittedMap | None,
    refined: Refinement | None,
) -> Json:
    count, width = embedding.shape
    rows, frames = sample(np.arange(count), MOST_ROWS, 0), np.empty(0, int)
    names, axes = _axes(embedding, context)
    if fitted is not None:
        paths = anchor_paths(fitted, refined, context)
        row_of_node = np.unique(fitted.node_of_row, return_index=True)[1]
        rows = np.union1d(rows, row_of_node[paths.anchors])
    rows = np.random.default_rng(0).permutation(rows)  # so that no class is drawn over the rest
    view: Json = {"paths": None, "pictures": None}
    faults = {}
    if fitted is None:
        points = _narrow(dataset.features, context)[rows]
    else:
        nodes = fitted.node_of_row[rows]
        points = _narrow(fitted.graph.points, context)[nodes]
        faults["distance error"] = distance_error(fitted, embedding[row_of_node], nodes)
        view["paths"], near = _paths(paths, fitted, axes[row_of_node], nodes, context)
        frames = row_of_node[near]
        anchors = row_of_node[paths.anchors]
        between = np.diff(embedding[anchors[paths.ends]], axis=1)
        view["paths"]["lengths"]["map"] = np.linalg.norm(between[:, 0], axis=1).tolist()
        view["paths"]["anchors"] = (rows == anchors[:, None]).argmax(axis=1).tolist()
    faults["false neighbours"] = false_neighbours(points, axes[rows, :width])
    shown, left_out = columns(dataset, rows, COLOURINGS)
    if dataset.shape is not None and len(dataset.shape) == 3:
        view["pictures"] = _pictures(dataset, rows, frames)
    return view | {
        "count": count,
        "features": dataset.features.shape[1],
        "components": width,
        "shown": len(rows),
        "rows": pack(rows, "i4"),
        "names": names,
        "axes": [pack(axis) for axis in axes[rows].T],
        "columns": shown,
        "left_out": left_out,
        "faults": [measurement(name, x, COLOURINGS[name]) for name, x in faults.items()],
    }


def _narrow(points: np.ndarray, context: Context) -> np.ndarray:
    return Pca().fit(points, None).encode(points, context)


def _axes(embedding: np.ndarray, context: Context) -> tuple[list[str], np.ndarray]:
    """At least two axes to draw, with their names."""
    width = embedding.shape[1]
    if width > _MOST_AXES:  # the columns of a wide code come in no order
        axes = Pca(_MOST_AXES).fit(embedding, None).encode(embedding, context)
        return [f"principal axis {i + 1}" for i in range(axes.shape[1])], axes
    names = [f"z{i + 1}" for i in range(width)]
    if width > 1:
        return names, embedding
    jitter = np.random.default_rng(0).uniform(-0.1, 0.1, embedding.shape) * np.ptp(embedding)
    return [*names, "jitter"], np.hstack([embedding, jitter])


def _paths(
    paths: Paths, fitted: FittedMap, axes: np.ndarray, nodes: np.ndarray, context: Context
) -> tuple[Json, np.ndarray]:
    """For the script; and the graph's point (pairs, frames) nearest to each frame of a path."""
    data, ends = fitted.graph.points, paths.anchors[paths.ends]
    waypoints = paths.points.reshape(-1, data.shape[1])
    real = min(fitted.embedding.shape[1], axes.shape[1])
    traced, near = trace(waypoints, data, axes[:, :real], context)
    # Along the jitter of a map with one axis, a path just runs from end to end.
    placed = np.linspace(axes[ends[:, 0]], axes[ends[:, 1]], WAYPOINTS, axis=1)
    placed[:, 1:-1, :real] = traced.reshape(len(ends), WAYPOINTS, real)[:, 1:-1]
    near = near.reshape(len(ends), WAYPOINTS)
    near[:, [0, -1]] = ends
    view = {
        "ends": paths.ends.tolist(),
        "axes": [pack(axis) for axis in placed.transpose(2, 0, 1)],
        "lengths": {name: values.tolist() for name, values in paths.lengths.items()},
        "converged": None if paths.converged is None else paths.converged.tolist(),
        "energy": [pack(profile - paths.usual[0]) for profile in paths.energy],
        "usual": paths.usual.tolist(),
        "space": None,
    }
    if data.shape[1] > 1:
        plane = Pca(2).fit(data, None)
        dots, lines = plane.encode(data[nodes], context), plane.encode(waypoints, context)
        centre = dots.mean(axis=0)  # an offset would swamp single precision
        view["space"] = {
            "projected": data.shape[1] > 2,
            "axes": [pack(axis) for axis in (dots - centre).T],
            "paths": [pack(axis) for axis in (lines - centre).T],
        }
    return view, near[:, :: (WAYPOINTS - 1) // (_FRAMES - 1)]


def _pictures(dataset: Dataset, rows: np.ndarray, frames: np.ndarray) -> Json:
    """Thumbnails of the first `rows`, which are shuffled, and of the rows that are `frames`."""
    pictured = np.union1d(rows[:MOST_THUMBNAILS], frames)
    images = dataset.features[pictured].reshape(len(pictured), *dataset.shape or ())
    latent = images.shape[1] not in (1, 3)
    if latent:  # decoding would take minutes, and needs the VAE
        images = np.linalg.norm(images - np.median(images[:256], axis=0), axis=1, keepdims=True)
    if latent or images.min() < 0 or images.max() > 1:
        images = (images - images.min()) / (np.ptp(images) or 1)
    tiles = np.where(np.isin(rows, pictured), np.searchsorted(pictured, rows), -1)
    return sheet(images) | {
        "latent": latent,
        "count": int((tiles >= 0).sum()),
        "tiles": pack(tiles, "i2"),
        "frames": np.searchsorted(pictured, frames).tolist(),
    }
