"""What the report stage draws for image data. Decoding is slow, so the frames are few."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from energymap.context import Context
from energymap.data.dataset import Dataset
from energymap.errors import InputError
from energymap.geometry.geodesics import solve_all
from energymap.geometry.solver import Unrefined
from energymap.neighbours.polylines import resample
from energymap.neighbours.search import Index
from energymap.report import images
from energymap.report.figures import save
from energymap.stages.fitted import FittedMap
from energymap.stages.paths import geodesic, inverse_transform

LINEAR, STRAIGHT, ROUTE, GEODESIC = "linear", "straight start", "graph route", "graph start"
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
    return resample(paths, frames).cpu().numpy()


def draw_images(fitted: FittedMap, dataset: Dataset, folder: Path, context: Context) -> list[str]:
    """Draws nothing unless the rows are images. Returns notes on what could not be drawn."""
    shape = getattr(fitted.codec, "image_shape", dataset.shape)
    if shape is None:
        return []
    if shape[0] not in (1, 3):
        return ["No images are drawn: only grey and RGB ones are. Latents need encode=sd_vae."]
    painter = _Painter(fitted, dataset, shape, context)
    try:
        painter.draw_map(folder)
        painter.draw_paths(folder)
        if (samples := getattr(fitted.energy, "samples", None)) is not None:
            save(images.samples(painter.decoded(samples)), folder / "samples.png")
    except InputError as error:  # such as a machine without the decoder; the map stands
        return [f"Figures of images were skipped: {error}"]
    return []


class _Painter:
    def __init__(
        self, fitted: FittedMap, dataset: Dataset, shape: tuple[int, ...], context: Context
    ) -> None:
        self.fitted, self.dataset, self.shape, self.context = fitted, dataset, shape, context

    def draw_map(self, folder: Path) -> None:
        coordinates = self.fitted.embedded.coordinates
        plane = np.pad(coordinates, [(0, 0), (0, 1)])[:, :2]
        nodes = images.spread_over(plane, _CELLS)
        # Between two data points along the diagonal, so that the line stays within the map.
        order = np.argsort(plane[:, 0] + plane[:, 1] / 2)
        ends = coordinates[order[[len(order) // 30, -1 - len(order) // 30]]]
        left, right = ends[np.argsort(ends[:, 0])]
        line = np.linspace(left, right, _FRAMES)
        figure = images.map_with_thumbnails(
            plane,
            dict(zip(nodes, self.data(nodes), strict=True)),
            np.pad(line, [(0, 0), (0, 1)])[:, :2],
            self.pictures(inverse_transform(self.fitted, line, self.context)),
            getattr(self.fitted.energy, "warnings", []),
        )
        save(figure, folder / "map_images.png")

    def draw_paths(self, folder: Path) -> None:
        routes, points = self.fitted.routing.routes, self.fitted.graph.points
        pairs = np.argsort(routes.lengths)[(np.array([0.8, 0.5]) * len(routes.lengths)).astype(int)]
        ends = points[routes.nodes[np.unique(pairs)][:, [0, -1]]]
        kinds = (LINEAR, STRAIGHT, GEODESIC)
        paths = np.stack([interpolate(self.fitted, ends, k, _FRAMES, self.context) for k in kinds])
        nearest = Index(points, "torch").search(paths.reshape(-1, points.shape[1]), 1)
        for name, title, frames in (
            ("decoded", "Decoded paths", self.decoded(paths)),
            (
                "nearest",
                "The data nearest those paths",
                self.data(nearest.reshape(paths.shape[:3])),
            ),
        ):
            figure = images.interpolations(dict(zip(kinds, frames, strict=True)), title)
            save(figure, folder / f"paths_{name}.png")

    def data(self, nodes: np.ndarray) -> np.ndarray:
        if self.shape != self.dataset.shape:  # the rows are latents
            return self.decoded(self.fitted.graph.points[nodes])
        row_of_node = np.unique(self.fitted.node_of_row, return_index=True)[1]
        return self.pictures(self.dataset.features[row_of_node[nodes]])

    def decoded(self, points: np.ndarray) -> np.ndarray:
        flat = points.reshape(-1, points.shape[-1])
        distinct, copy_of = np.unique(flat, axis=0, return_inverse=True)
        rows = self.fitted.codec.decode(distinct, self.context)
        return self.pictures(rows[copy_of.reshape(points.shape[:-1])])

    def pictures(self, rows: np.ndarray) -> np.ndarray:
        return rows.reshape(*rows.shape[:-1], *self.shape)
