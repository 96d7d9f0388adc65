"""Which distances a map is made of, and how refined paths correct them.

Graph routes give the distance from every landmark to every point. The routes between a few
landmarks, the anchors, are then refined. Refinement shortens a route by a ratio that changes
slowly with its ends, so any other distance can take the ratio of the anchors near its ends.
"""

from dataclasses import dataclass, replace

import numpy as np

from energymap.errors import InputError, require_choice, require_count
from energymap.graph.knn import Graph
from energymap.graph.routes import Routes, distances_from, find_routes
from energymap.neighbours.sampling import far_out, farthest_points, sample
from energymap.records import Record

_DEFAULT_CELLS = 1_000_000
_FEWEST_LANDMARKS = 32
MAX_CELLS = 200_000_000  # landmarks x points; up to three such tables of float64 are held
MAX_LANDMARKS = 10_000  # their eigenproblem is dense
MAX_ANCHORS = 1_000


@dataclass(eq=False)
class Routing(Record):
    landmarks: np.ndarray  # (m,) rows of the graph's points
    distances: np.ndarray  # (m, n) from them to every point
    anchors: np.ndarray  # (a,) rows of `landmarks`
    routes: Routes  # between anchors; none until they are needed

    def with_routes(self, graph: Graph) -> "Routing":
        """The routes come in the order of np.triu_indices(a, 1)."""
        if len(self.routes.nodes):
            return self
        pairs = np.stack(np.triu_indices(len(self.anchors), 1))
        return replace(self, routes=find_routes(graph, *self.landmarks[self.anchors][pairs]))


@dataclass(eq=False)
class Landmarks(Record):
    # None takes every point up to 1,000, then fewer as the points grow, down to 32.
    landmarks: int | None = None
    # The routes between all pairs of these are refined. None is 24 if they correct the map, or 8.
    anchors: int | None = None
    start: str = "graph"  # or straight: refinement starts from straight lines
    # Whether the refined paths correct the map's distances. None: if those are Riemannian.
    correct: bool | None = None

    def __post_init__(self) -> None:
        if self.landmarks is not None:
            require_count("route.landmarks", self.landmarks, 2)
        if self.anchors is not None:
            require_count("route.anchors", self.anchors, 2)
        require_choice("route.start", self.start, ("graph", "straight"))

    def corrects(self, measure: str) -> bool:
        return measure == "riemannian" if self.correct is None else self.correct

    def count(self, n: int) -> int:
        """How many landmarks n points get. Refuses what cannot fit."""
        anchors = min(self.anchors or 0, n)
        count = min(n, self.landmarks or max(_DEFAULT_CELLS // n, _FEWEST_LANDMARKS, anchors))
        if count * n > MAX_CELLS or count > MAX_LANDMARKS:
            raise InputError(
                f"{count:,} landmarks among {n:,} points need {count * n:,} distances, "
                f"{24 * count * n / 2**30:.1f} GiB. The limits are {MAX_LANDMARKS:,} landmarks "
                f"and {MAX_CELLS:,} distances: ask for fewer landmarks."
            )
        if anchors > MAX_ANCHORS:
            raise InputError(
                f"{anchors:,} anchors mean {anchors * (anchors - 1) // 2:,} paths to refine. "
                f"The limit is {MAX_ANCHORS:,} anchors."
            )
        return count

    def route(self, graph: Graph, measure: str, seed: int) -> Routing:
        n = len(graph.points)
        usable = np.arange(n)
        if measure != "riemannian":  # as a landmark, one far outlier would take an axis for itself
            usable = usable[~far_out(graph.spacing())]
        landmarks = sample(usable, self.count(n), seed)
        distances = distances_from(graph, landmarks, measure != "riemannian")
        between = distances[:, landmarks]
        first = int(np.random.default_rng(seed).integers(len(between)))
        count = self.anchors or (24 if self.corrects(measure) else 8)
        anchors = farthest_points(lambda i: between[i], count, first)
        return Routing(landmarks, distances, anchors, Routes(np.empty((0, 2), int), np.empty(0)))


@dataclass(eq=False)
class Correction(Record):
    anchors: np.ndarray  # (a,) rows of the landmarks
    ratios: np.ndarray  # (m, a): refined over graph distance, from each landmark to each anchor

    @classmethod
    def fit(cls, routing: Routing, shrinkage: np.ndarray) -> "Correction":
        """From the ratios (pairs,) of refined to graph distance between anchors."""
        from_anchors = routing.distances[routing.anchors][:, routing.landmarks]
        between = from_anchors[:, routing.anchors]
        upper = np.triu_indices(len(between), 1)
        ratios = np.zeros_like(between)
        ratios[upper] = shrinkage
        ratios += ratios.T
        # Around one anchor, distances shrink as those to the nearest other anchors did.
        np.fill_diagonal(between, np.inf)
        np.fill_diagonal(ratios, (_nearness(between) * ratios).sum(axis=0))
        return cls(routing.anchors, _nearness(from_anchors).T @ ratios)

    def apply(self, distances: np.ndarray) -> np.ndarray:
        """Correct graph distances (m, n), each column by itself."""
        return distances * (self.ratios @ _nearness(distances[self.anchors]))


def corrected(distances: np.ndarray, correction: Correction | None) -> np.ndarray:
    return distances if correction is None else correction.apply(distances)


def _nearness(distances: np.ndarray) -> np.ndarray:
    """Shepard's weights of the anchors (a, n), which are exact at an anchor."""
    with np.errstate(invalid="ignore"):
        weights = np.nan_to_num(distances.min(axis=0) / distances, nan=1) ** 4
    return weights / weights.sum(axis=0)
