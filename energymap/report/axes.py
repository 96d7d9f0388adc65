"""The axes on which an embedding is drawn, so that all its pictures have one orientation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_MOST_AXES = 6


class DrawnAxes(NamedTuple):
    names: list[str]
    values: np.ndarray  # (rows, at least 2)


def drawn_axes(
    embedding: np.ndarray, names: Sequence[str] = (), path: np.ndarray | None = None
) -> DrawnAxes:
    """A narrow embedding's own columns, or a wide one's principal axes; or a `path` on those."""
    width, drawn = embedding.shape[1], embedding if path is None else path
    if width > _MOST_AXES:  # the columns of a wide code come in no order
        centre, directions = principal_axes(embedding, _MOST_AXES)
        names = [f"principal axis {i + 1}" for i in range(_MOST_AXES)]
        return DrawnAxes(names, (drawn - centre) @ directions)
    names = list(names) or [f"z{i + 1}" for i in range(width)]
    if width > 1:
        return DrawnAxes(names, drawn)
    jitter = np.random.default_rng(0).uniform(-0.1, 0.1, drawn.shape) * np.ptp(embedding)
    return DrawnAxes([*names, "jitter"], np.hstack([drawn, jitter * (path is None)]))


def principal_axes(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The centre (D,) and directions (D, count), each with its largest entry positive."""
    some = points[:: len(points) // 10_000 + 1]
    centre = some.mean(axis=0, dtype=np.float64)
    centred = some - centre
    directions = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count]
    largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=0)[None], axis=0)
    return centre, directions * np.sign(largest)
