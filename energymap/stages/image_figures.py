"""The pictures that the report shows of image data. Decoding is slow, so the frames are few."""

from dataclasses import replace

import numpy as np

from energymap.context import Context
from energymap.data.codecs.base import has_decoder
from energymap.data.dataset import Dataset
from energymap.data.loading import dense
from energymap.errors import InputError
from energymap.geometry.geodesics import solve_all
from energymap.geometry.solver import Unrefined
from energymap.neighbours.polylines import resample
from energymap.report import images
from energymap.stages.fitted import FittedMap
from energymap.stages.paths import decoder, geodesic, inverse_transform

LINEAR, STRAIGHT, ROUTE = "linear", "straight start", "graph route"
ON_DATA = "on the data"  # as `EnergyMap.geodesic` returns it; "graph start" is the bare geodesic
_FRAMES = 7
_CELLS = 6  # thumbnails along each side of the map


def interpolate(
    fitted: FittedMap, ends: np.ndarray, kind: str, frames: int, context: Context
) -> np.ndarray:
    """Evenly spaced points (pairs, frames, D) between encoded `ends` (pairs, 2, D)."""
    paths = context.tensor(ends)
    if kind == STRAIGHT:
        nodes = np.arange(2 * len(ends)).reshape(-1, 2)
        paths = solve_all(fitted.solver, fitted.metric, paths.flatten(0, 1), nodes, None).paths
    elif kind != LINEAR:
        solver = Unrefined() if kind == ROUTE else fitted.solver
        paths = geodesic(replace(fitted, solver=solver), ends[:, 0], ends[:, 1], context).paths
    if kind == ON_DATA:
        moved = map(decoder(fitted, context).on_data, paths.cpu().numpy())
        paths = context.tensor(np.stack(list(moved)))
    return resample(paths, frames).cpu().numpy()


def image_panels(
    fitted: FittedMap, dataset: Dataset, context: Context
) -> tuple[images.Panels | None, list[str]]:
    """None unless the rows are images, and notes on what cannot be shown."""
    shape = getattr(fitted.codec, "image_shape", dataset.shape)
    if shape is None:
        return None, []
    if shape[0] not in (1, 3):
        return None, [
            "No images are drawn: only grey and RGB ones are. Latents need encode=sd_vae."
        ]
    try:
        return _panels(fitted, dataset, shape, context), []
    except InputError as error:  # such as a machine without the decoder; the map stands
        return None, [f"Figures of images were skipped: {error}"]


def _panels(
    fitted: FittedMap, dataset: Dataset, shape: tuple[int, ...], context: Context
) -> images.Panels:
    points, coordinates = fitted.graph.points, fitted.embedded.coordinates
    rows = decoder(fitted, context)

    def pictures(flat: np.ndarray, leading: tuple[int, ...] = (-1,)) -> np.ndarray:
        return flat.reshape(*leading, *shape)

    def decoded(some: np.ndarray) -> np.ndarray:
        distinct, copy_of = np.unique(
            some.reshape(-1, points.shape[1]), axis=0, return_inverse=True
        )
        return pictures(rows.decode(distinct)[copy_of], some.shape[:-1])

    def data(nodes: np.ndarray) -> np.ndarray:
        if shape != dataset.shape:  # the rows are latents
            return decoded(points[nodes])
        return pictures(dense(dataset.features[fitted.row_of_node[nodes.ravel()]]), nodes.shape)

    plane = _plane(coordinates)
    thumbnails = images.spread_over(plane, _CELLS)
    # Between two data points along the diagonal, so that the line stays within the map.
    order = np.argsort(plane[:, 0] + plane[:, 1] / 2)
    ends = coordinates[order[[len(order) // 30, -1 - len(order) // 30]]]
    left, right = ends[np.argsort(ends[:, 0])]
    line = np.linspace(left, right, _FRAMES)

    routes = fitted.routing.routes
    pairs = np.argsort(routes.lengths)[(np.array([0.8, 0.5]) * len(routes.lengths)).astype(int)]
    ends = points[routes.nodes[np.unique(pairs)][:, [0, -1]]]
    paths = {k: interpolate(fitted, ends, k, _FRAMES, context) for k in (LINEAR, STRAIGHT, ON_DATA)}
    nearest = {
        kind: rows.index.search(path.reshape(-1, points.shape[1]), 1).reshape(path.shape[:2])
        for kind, path in paths.items()
    }
    decodes = has_decoder(fitted.codec)
    samples = getattr(fitted.energy, "samples", None)
    return images.Panels(
        plane=plane,
        thumbnails=dict(zip(thumbnails, data(thumbnails), strict=True)),
        line=_plane(line),
        line_frames=pictures(inverse_transform(fitted, line, context)),
        nearest={kind: data(nodes) for kind, nodes in nearest.items()},
        decoded={kind: decoded(path) for kind, path in paths.items()} if decodes else None,
        samples=decoded(samples) if decodes and samples is not None else None,
        warnings=getattr(fitted.energy, "warnings", []),
    )


def _plane(coordinates: np.ndarray) -> np.ndarray:
    return np.pad(coordinates, [(0, 0), (0, 1)])[:, :2]
