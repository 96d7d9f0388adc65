"""EnergyMap's stages and their order. The command and the estimator both run this."""

from dataclasses import dataclass

import numpy as np

from energymap.context import Context
from energymap.data.codecs.base import Codec, Encoding
from energymap.data.codecs.identity import Identity
from energymap.data.dataset import Dataset, Source
from energymap.embedding.mds import ClassicalMds
from energymap.embedding.surface import flattest
from energymap.energies.base import Cloud, Energy, EnergyModel
from energymap.errors import InputError
from energymap.evaluation.scores import Scoring
from energymap.graph.knn import Graph, KnnGraph
from energymap.graph.landmarks import Correction, Landmarks, Routing, corrected
from energymap.graph.veto import veto_shortcuts
from energymap.metrics.forms import EnergyMetric, MetricForm
from energymap.neighbours.distinct import distinct_rows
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
        dataset=dataset,
        embedding=fitted.embedding,
        seed=plan.seed,
        fitted=fitted,
        refined=refined,
    )
    notes = [*dataset.notes, *remarks(fitted, refined)]
    return Outcome(dataset, fitted.embedding, scores, notes, fitted, refined)


def fit_map(dataset: Dataset, plan: Plan, run: Runner) -> tuple[FittedMap, Refinement | None]:
    plan.route.count(len(dataset.features))  # refuse what cannot fit before any work
    seed, measure = plan.seed, plan.metric.measure
    encoded = run("encode", encode, encoding=plan.encode, dataset=dataset.unlabelled())
    points = encoded.cloud.points
    energy = run("train", train, model=plan.model, cloud=encoded.cloud, seed=seed)
    metric = run("calibrate", calibrate, form=plan.metric, energy=energy, points=points, seed=seed)
    graph = run(
        "graph", link, linking=plan.graph, points=points, metric=metric, measure=measure, seed=seed
    )
    routing = run("route", route, landmarks=plan.route, graph=graph, measure=measure, seed=seed)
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
        refined=refined,
        measure=measure,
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
    first, copy_of = distinct_rows(dataset.features)
    if len(first) < 2:
        found = "there is 1 sample" if len(copy_of) == 1 else f"all {len(copy_of)} rows are equal"
        raise InputError(f"a map needs at least two different rows, and {found}")
    rows = dataset.features[first]
    codec = encoding.fit(rows, dataset.shape)
    points = codec.encode(rows, context)
    # Rows that differ may still encode alike.
    kept, point_of = distinct_rows(points)
    if len(kept) < 2:
        raise InputError("a map needs at least two different rows, and these all encode alike")
    curve = dataset.curve if isinstance(codec, Identity) else None
    cloud = Cloud(points[kept], codec.point_shape(dataset.shape), curve, dataset.unit)
    return Encoded(codec, cloud, point_of[copy_of])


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
    measure: str,
    seed: int,
) -> Graph:
    graph = linking.build(points, metric, context)
    pruned = veto_shortcuts(graph, metric.strictness, seed) if metric.strictness else graph
    return flattest(graph, pruned, seed) if measure == "surface" else pruned


def route(context: Context, landmarks: Landmarks, graph: Graph, measure: str, seed: int) -> Routing:
    return landmarks.route(graph, measure, seed)


def embed(
    context: Context,
    solver: ClassicalMds,
    graph: Graph,
    routing: Routing,
    refined: Refinement | None,
    measure: str,
    seed: int,
) -> Embedded:
    correction = None
    if refined is not None:
        fit = Correction.flattest if measure == "surface" else Correction.fit
        correction = fit(routing, refined.shrinkage)
    distances = corrected(routing.distances, correction)
    return Embedded(solver.fit(distances, routing.landmarks, graph.matrix(), seed), correction)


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
