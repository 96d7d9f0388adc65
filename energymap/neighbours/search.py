"""Nearest neighbours, by FAISS or by torch."""

import sys
from importlib.util import find_spec
from math import isqrt
from typing import Any

import numpy as np
import torch

from energymap.errors import InputError
from energymap.neighbours.blocks import block_slices

BACKENDS = ("auto", "faiss", "torch")
EXACT_UP_TO = 10_000  # beyond this many points FAISS searches only the nearest cells
_CELLS_SEARCHED = 16


class Index:
    """Finds the nearest of `points` (n, D). Each query's answer is independent of its batch."""

    def __init__(
        self, points: np.ndarray, backend: str = "auto", device: torch.device | None = None
    ) -> None:
        self.points = points
        self.device = device or torch.device("cpu")
        # FAISS works in float32, where an offset or an odd unit would drown the differences.
        self.centre = np.median(points[:: len(points) // 1000 + 1], axis=0)
        self.unit = float(np.abs(points - self.centre).max()) or 1.0
        self.cells = self._build() if self._uses_faiss(backend) else None

    def search(self, queries: np.ndarray, k: int) -> np.ndarray:
        """Rows (m, min(k, n)) of the nearest points, nearest first."""
        k = min(k, len(self.points))
        if self.cells is None:
            return self._compare_all(queries, k)
        rows = self.cells.search(self._single(queries), k)[1]
        short = (rows < 0).any(axis=1)  # the cells searched held fewer than k points
        if short.any():
            rows[short] = self._compare_all(queries[short], k)
        return rows

    def _uses_faiss(self, backend: str) -> bool:
        installed = find_spec("faiss") is not None
        if backend == "faiss" and not installed:
            raise InputError("FAISS is not installed: install faiss-cpu, or set search=torch")
        if backend != "auto":
            return backend == "faiss"
        # On macOS, FAISS and torch bring OpenMP runtimes that crash each other.
        if not installed or sys.platform == "darwin":
            return False
        import faiss

        return self.device.type != "cuda" or faiss.get_num_gpus() > 0

    def _build(self) -> Any:
        import faiss

        n, width = self.points.shape
        # An index of one cell is exact. Unlike a flat index it subtracts before it squares,
        # which keeps close neighbours apart in float32.
        count = 1 if n <= EXACT_UP_TO else max(isqrt(n), min(n // 256, 2 * isqrt(n)))
        cells: Any = faiss.index_factory(width, f"IVF{count},Flat")
        cells.cp.min_points_per_centroid, cells.cp.max_points_per_centroid = 1, 64
        cells.nprobe = min(_CELLS_SEARCHED, 2 * width)  # in few dimensions, few cells touch
        points = self._single(self.points)
        if count == 1:
            cells.quantizer.add(points[:1])  # so that training has nothing to find
        cells.train(points[: 1 if count == 1 else None])
        cells.add(points)
        if self.device.type == "cuda" and faiss.get_num_gpus() > 0:
            return faiss.index_cpu_to_gpus_list(cells, gpus=[self.device.index or 0])
        return cells

    def _single(self, points: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray((points - self.centre) / self.unit, dtype=np.float32)

    def _compare_all(self, queries: np.ndarray, k: int) -> np.ndarray:
        device = self.device if self.device.type == "cuda" else None  # others lack float64
        points, asked = (
            torch.as_tensor(x - self.centre, dtype=torch.float64, device=device)
            for x in (self.points, queries)
        )
        blocks = asked.split(max(2**23 // len(points), 1))
        rows = [torch.cdist(block, points).topk(k, largest=False).indices for block in blocks]
        return torch.cat(rows).cpu().numpy()


def spans(points: np.ndarray, queries: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Distances (m, k) from each query to its `rows` (m, k) of the points."""
    return np.stack([np.linalg.norm(points[column] - queries, axis=1) for column in rows.T], 1)


def straight_distances(sources: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(sources, n), by matrix products on a block of the points at a time."""
    centre = np.median(sources, axis=0).astype(np.float64)
    moved = sources - centre
    distances = np.empty((len(sources), len(points)))
    for rows in block_slices(points, len(points)):
        block = points[rows] - centre
        squares = np.square(moved).sum(axis=1)[:, None] + np.square(block).sum(axis=1)
        distances[:, rows] = np.sqrt((squares - 2 * moved @ block.T).clip(min=0))
    return distances
