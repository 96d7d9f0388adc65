"""EnergyMap's stages and their order. The command and the estimator both run this."""

from dataclasses import dataclass

import numpy as np

from energymap.context import Context
from energymap.data.codecs.base import Codec, Encoding
from energymap.data.codecs.encoding import as_scored, encode_distinct, encoding_notes
from energymap.data.codecs.identity import Identity
from energymap.data.dataset import Dataset, Source
from energymap.embedding.auto import lay_out
from energymap.embedding.fit import stress_of
from energymap.embedding.mds import ClassicalMds
from energymap.energies.base import Cloud, Energy, EnergyModel
from energymap.evaluation.scores import Scoring
from energymap.graph.knn import Graph, KnnGraph
from energymap.graph.landmarks import Correction, Landmarks, Routing, corrected
from energymap.metrics.forms import EnergyMetric, MetricForm
from energymap.records import Record
from energymap.stages.assess import assess, remarks
from energymap.stages.fitted import Embedded, FittedMap
from energymap.stages.outcome import Outcome
from energymap.stages.plan import Plan
from energymap.stages.refine import Refinement, refine
from energymap.stages.runner import Runner

STAGES = (
    *("load", "encode", "train", "calibrate", "graph"),
    *("route", "refine", "embed", "evaluate", "report"),
)


@dataclass(eq=False)
class Encoded(Record):
    codec: Codec
    cloud: Cloud  # the distinct points, in an order that does not depend on the rows'
    node_of_row: np.ndarray


def run_experiment(source: Source, plan: Plan, run: Runner) -> Outcome:
    dataset = run("load", load, source=source, seed=plan.seed)
    fitted, refined = fit_map(dataset, plan, run)
    scores = run(
        "evaluate",
        evaluate,
        scoring=plan.evaluate,
        dataset=as_scored(dataset, fitted.codec, fitted.graph.points, fitted.node_of_row),
        embedding=fitted.embedding,
        seed=plan.seed,
        fitted=fitted,
        refined=refined,
    )
    notes = [*dataset.notes, *encoding_notes(dataset, fitted.codec), *remarks(fitted, refined)]
    return Outcome(dataset, fitted.embedding, scores, notes, fitted, refined)


def fit_map(
    dataset: Dataset, plan: Plan, run: Runner, paths: bool = True
) -> tuple[FittedMap, Refinement | None]:
    """Without `paths`, the anchors' paths are refined only if their lengths enter the map."""
    plan.route.count(dataset.features.shape[0])  # refuse what cannot fit before any work
    seed, measure = plan.seed, plan.metric.measure
    correct = plan.route.corrects(measure)
    paths = paths or correct
    encoded = run("encode", encode, encoding=plan.encode, dataset=dataset.unlabelled())
    points = encoded.cloud.points
    energy = run("train", train, model=plan.model, cloud=encoded.cloud, seed=seed)
    metric = run("calibrate", calibrate, form=plan.metric, energy=energy, points=points, seed=seed)
    graph = run(
        "graph",
        link,
        linking=plan.graph,
        points=points,
        metric=metric,
        n_components=None if correct or measure == "riemannian" else plan.embed.n_components,
        seed=seed,
    )
    routing = run(
        "route", route, landmarks=plan.route, graph=graph, measure=measure, paths=paths, seed=seed
    )
    refined = None
    if paths:
        refined = run(
            "refine",
            refine,
            solver=plan.refine,
            metric=metric,
            graph=graph,
            routes=routing.routes,
            straight=plan.route.start == "straight",
            measure=measure,
        )
    embedded = run(
        "embed",
        embed,
        solver=plan.embed,
        graph=graph,
        routing=routing,
        shrinkage=refined.shrinkage if refined and correct else None,
        seed=seed,
    )
    fitted = FittedMap(
        dataset.features.shape[1],
        encoded.codec,
        metric,
        plan.graph,
        graph,
        routing,
        plan.refine,
        embedded,
        measure != "riemannian",
        encoded.node_of_row,
        dataset.feature_names,
        rows=None if isinstance(encoded.codec, Identity) else dataset.features,
        preparation=dataset.preparation,
    )
    return fitted, refined


def load(context: Context, source: Source, seed: int) -> Dataset:
    return source.load(seed)


def encode(context: Context, encoding: Encoding, dataset: Dataset) -> Encoded:
    codec, points, node_of_row = encode_distinct(encoding, dataset.features, dataset.shape, context)
    curve = dataset.curve if isinstance(codec, Identity) else None
    cloud = Cloud(points, codec.point_shape(dataset.shape), curve, dataset.unit)
    return Encoded(codec, cloud, node_of_row)


def train(context: Context, model: EnergyModel, cloud: Cloud, seed: int) -> Energy:
    return model.fit(cloud, seed, context)


def calibrate(
    context: Context, form: MetricForm, energy: Energy, points: np.ndarray, seed: int
) -> EnergyMetric:
    return form.calibrate(energy, points, seed, context)


def link(
    context: Context,
    linking: KnnGraph,
    points: np.ndarray,
    metric: EnergyMetric,
    n_components: int | None,
    seed: int,
) -> Graph:
    return linking.for_map(points, metric, context, n_components, seed)


def route(
    context: Context, landmarks: Landmarks, graph: Graph, measure: str, paths: bool, seed: int
) -> Routing:
    routing = landmarks.route(graph, measure, seed)
    return routing.with_routes(graph) if paths else routing


def embed(
    context: Context,
    solver: ClassicalMds,
    graph: Graph,
    routing: Routing,
    shrinkage: np.ndarray | None,
    seed: int,
) -> Embedded:
    correction = None if shrinkage is None else Correction.fit(routing, shrinkage)
    distances, landmarks = corrected(routing.distances, correction), routing.landmarks
    layout = lay_out(solver, graph, distances, landmarks, seed)
    return Embedded(layout, correction, stress_of(layout.coordinates, distances, landmarks))


def evaluate(
    context: Context,
    scoring: Scoring,
    dataset: Dataset,
    embedding: np.ndarray,
    seed: int,
    fitted: FittedMap | None = None,
    refined: Refinement | None = None,
) -> dict[str, float]:
    scores = scoring.score(dataset, embedding, seed)
    return scores if fitted is None else scores | assess(fitted, refined, context)
