"""How well a map fits its data, judged without labels."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from energymap.embedding.mds import triangulate
from energymap.neighbours.sampling import far_out, neighbour_spacing, sample
from energymap.neighbours.search import Index

_JUDGED_LANDMARKS, _JUDGED_POINTS = 200, 2000
_NEAR_SHARE = 0.02
_FLAT = 0.95
_ALIKE, _AS_NEAR = 2.0, 0.96


class Distortion(NamedTuple):
    """Errors in the distances between neighbours, in the points' units."""

    tear: float  # the mean by which neighbours in the data are further apart on the map
    fold: float  # the root mean square by which neighbours on the map are further apart in the data
    extent: float  # the root mean square of all distances on the map
    share: float  # (tear + fold) / extent, with the folds among the probes that hold most data


class Probes:
    """Evenly spread points, by whose distances any map of them can be judged."""

    def __init__(self, points: np.ndarray, data: np.ndarray, k: int) -> None:
        self.points, self.apart, self.k = points, cdist(points, points), min(k, len(points) - 1)
        self.near = _nearest(self.apart, self.k)
        self.spacing = np.take_along_axis(self.apart, self.near, axis=1).mean()
        # An even spread takes in every outlier, and no map could fit those.
        counts = np.bincount(Index(points).search(data, 1)[:, 0], minlength=len(points))
        self.typical = counts >= np.median(counts)

    def thickness(self, n_components: int) -> float:
        """The typical distance between neighbours off their own best plane, over the extent."""
        variances = _local_variances(self.points[self.near])
        squares = 2 * variances[:, n_components:].sum(axis=1) / self.near.shape[1]
        return float(np.sqrt(np.median(squares) / np.mean(self.apart**2)))

    def distortion(self, mapped: np.ndarray) -> Distortion:
        apart = cdist(mapped, mapped)
        # MDS stretches a closed loop evenly, which must not count as more torn than cutting it.
        steps = (np.take_along_axis(x, self.near, axis=1).sum(axis=1) for x in (apart, self.apart))
        apart /= max(np.median(np.divide(*steps)), 1)
        tears = np.take_along_axis(apart - self.apart, self.near, axis=1).clip(min=0)
        on_map = _nearest(apart, self.k)
        folds = np.take_along_axis(self.apart - apart, on_map, axis=1).clip(min=0)
        extent = np.sqrt(np.mean(apart**2)) or np.finfo(float).tiny
        typical = self.typical[:, None] & self.typical[on_map]
        share = (tears.mean() + np.sqrt(np.mean(folds[typical] ** 2))) / extent
        return Distortion(tears.mean(), np.sqrt(np.mean(folds**2)), extent, float(share))


def _local_variances(around: np.ndarray) -> np.ndarray:
    """The sums of squares along the principal axes of each neighbourhood (n, k, D), falling."""
    return np.linalg.svd(around - around.mean(axis=1, keepdims=True), compute_uv=False) ** 2


def _nearest(apart: np.ndarray, k: int) -> np.ndarray:
    """The k + 1 least of each row, which are a point itself and its k neighbours."""
    return np.argpartition(apart, k, axis=1)[:, : k + 1]


def mds_fit(distances: np.ndarray, landmarks: np.ndarray, n_components: int) -> tuple[float, float]:
    """The stress of a trial MDS map, and the share of landmarks' near points that it keeps near."""
    some = sample(np.arange(len(landmarks)), _JUDGED_LANDMARKS, 0)
    points = sample(np.arange(distances.shape[1]), _JUDGED_POINTS, 0)
    between, wanted = distances[np.ix_(some, landmarks[some])], distances[np.ix_(some, points)]
    triangulation = triangulate(between, n_components)
    mapped = cdist(triangulation.place(between), triangulation.place(wanted))
    k = max(int(_NEAR_SHARE * len(points)), 1)
    reach = np.partition(wanted, k, axis=1)[:, k, None]
    kept = np.take_along_axis(wanted, _nearest(mapped, k), axis=1) <= reach
    return _stress(wanted, mapped), float(kept.mean())


def stress_of(coordinates: np.ndarray, distances: np.ndarray, landmarks: np.ndarray) -> float:
    """Kruskal's stress-1 of a map against the distances (m, n), at the map's best scale."""
    points = sample(np.arange(len(coordinates)), _JUDGED_POINTS, 0)
    points = points[~far_out(np.median(distances[:, points], axis=0))]  # or they would decide it
    return _stress(distances[:, points], cdist(coordinates[landmarks], coordinates[points]))


def _stress(wanted: np.ndarray, mapped: np.ndarray) -> float:
    agreement = np.vdot(wanted, mapped) / (np.linalg.norm(wanted) * np.linalg.norm(mapped) or 1)
    return float(np.sqrt(max(1 - agreement**2, 0)))


def only_noise_beyond(points: np.ndarray, n_components: int, k: int) -> bool:
    """Whether the leading principal axes hold all the structure, however large the rest is.

    The other axes must be alike in variance, and shuffling each of them by itself must leave the
    points about as near to their k-th neighbours as they were.
    """
    left, spread, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    scores, rest = left * spread, spread[n_components:] ** 2
    if len(points) <= 4 * k or len(rest) == 0 or rest[0] > _ALIKE * rest.mean():
        return False
    shuffled = scores.copy()
    shuffled[:, n_components:] = np.random.default_rng(0).permuted(scores[:, n_components:], axis=0)
    return neighbour_spacing(scores, k) >= _AS_NEAR * neighbour_spacing(shuffled, k)


def locally_flat(points: np.ndarray, n_components: int, k: int) -> bool:
    """Whether `n_components` axes hold nearly all the variance of a typical point's neighbours."""
    around = points[Index(points).search(sample(points, _JUDGED_LANDMARKS, 0), k)].astype(float)
    variances = _local_variances(around)
    return bool(np.median(variances[:, :n_components].sum(1) / variances.sum(1)) > _FLAT)
