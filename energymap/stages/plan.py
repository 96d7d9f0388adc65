"""The settings of every stage of a map."""

from dataclasses import dataclass, field, replace

from energymap.data.codecs.base import Encoding
from energymap.data.codecs.pca import Pca
from energymap.embedding.auto import AutoLayout
from energymap.embedding.mds import ClassicalMds
from energymap.embedding.multiscale import Multiscale
from energymap.energies.base import EnergyModel
from energymap.energies.knn import NearestNeighbours
from energymap.errors import require_count
from energymap.evaluation.scores import Scoring
from energymap.geometry.newton import Newton
from energymap.geometry.solver import Solver
from energymap.graph.knn import KnnGraph
from energymap.graph.landmarks import Landmarks
from energymap.metrics.auto import AutoMetric
from energymap.metrics.forms import MetricForm


@dataclass
class Plan:
    """One field for each group under conf/."""

    model: EnergyModel = field(default_factory=NearestNeighbours)
    encode: Encoding = field(default_factory=Pca)
    metric: MetricForm = field(default_factory=AutoMetric)
    graph: KnnGraph = field(default_factory=Multiscale)
    route: Landmarks = field(default_factory=Landmarks)
    refine: Solver = field(default_factory=Newton)
    embed: ClassicalMds = field(default_factory=AutoLayout)
    evaluate: Scoring = field(default_factory=Scoring)
    seed: int = 0

    def __post_init__(self) -> None:
        require_count("seed", self.seed, 0)
        distance = getattr(self.encode, "distance", "euclidean")
        if distance != "euclidean" and getattr(self.evaluate, "distance", "") is None:
            self.evaluate = replace(self.evaluate, distance=distance)
