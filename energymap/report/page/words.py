"""What each score and colouring means, in plain words."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from energymap.report.findings import Findings

MEANINGS = {
    "unexplained": "Share of the known coordinates' variance that the map misses. 0 is best.",
    "spearman": "Rank agreement of z1 with the known coordinate. 1 is best.",
    "trustworthiness": "Neighbours in the map are neighbours in the data. 1 is best.",
    "continuity": "Neighbours in the data stay neighbours in the map. 1 is best.",
    "triplet_accuracy": "How often the map and the data agree on which of two rows is nearer to "
    "a third. 1 is best, and 0.5 is chance.",
    "knn_accuracy": "Share of rows whose neighbours in the map vote for their label. 1 is best.",
    "stress": "Relative error of the map's distances, at their best scale, against those along "
    "the data. 0 is best.",
    "distortion": "How far the best flat trial map tears or folds neighbours, as a share of its "
    "extent. Under graph.tolerance, the data fits the map's dimensions.",
    "keeps_distances": "1 if distances on the map can be read as distances, and 0 if not.",
    "negative_eigenvalue_share": "How far the distances are from those of any flat space. "
    "0 is flat.",
    "graph_pieces": "Parts of the neighbour graph before they were bridged.",
    "vetoed_edges": "Links between neighbours that were cut as shortcuts across a gap.",
    "local_spacings": "1 if distances are counted in local spacings, 0 if in the data's units.",
    "landmarks": "Points whose distances to all others were embedded.",
    "refined_pairs": "Paths that were refined.",
    "converged_share": "Share of the refined paths that met the solver's tolerance.",
    "refined_over_route": "Median length of a refined path over that of its graph route.",
    "distances_changed_share": "Share of the embedded distances that refinement moved by 0.1%.",
    "energy_data": "Mean energy of the data. Paths that stay on the data come close to it.",
    "energy_straight": "Mean energy along straight lines between anchors.",
    "energy_route": "Mean energy along their graph routes.",
    "energy_geodesic": "Mean energy along their refined geodesics.",
    "validation_loss": "The learned energy's loss on rows that training never saw.",
    "midpoint_auc": "How well the energy tells held-out rows from points between them. "
    "1 is best, and 0.5 is chance.",
    "linear_accuracy": "Share of held-out rows that logistic regression on the code gets right.",
    "linear_auc": "How well it ranks each class above the rest. 1 is best, and 0.5 is chance.",
    "probe_accuracy": "Accuracy of the classifier that validated best: linear, kNN or SVM.",
    "probe_auc": "How well that one ranks each class above the rest.",
    "finetuned_accuracy": "Accuracy of a copy of the encoder that was trained with the labels.",
    "finetuned_auc": "How well that copy ranks each class above the rest.",
    "unreconstructed": "Share of the rows' variance that is lost in decoding their codes. "
    "0 is best.",
    "code_columns": "Columns of the code.",
    "code_spread": "Typical distance from the mean code in the narrower branch. 0 is collapse.",
    "code_rank": "How many axes share that branch's variance.",
    "ball_radius": "Mean distance of the code from the ball's centre. The edge is at 1.",
    "clipped_share": "Share of rows that reach the ball's edge in any layer of the encoder.",
}

COLOURINGS = {
    "outlier_score": "How far off the data the row is. About 0 is typical, and over 4 is odd.",
    "distance_from_root": "The distance along the data from the root row, or pseudotime.",
}

_FAULTS = {
    "distance error": "How far a row's distances on the map are from those along the data, once "
    "the map is rescaled to fit. Where this is high, the map stretches or squeezes.",
    "false neighbours": "The share of the data that is nearer to a row than its neighbours on "
    "the map are. Where this is high, unlike rows lie together.",
}
_LAYOUTS = {
    "mds": "Laid out by classical scaling of the distances along the data",
    "stress": "Laid out by minimising the error of the distances along the data",
    "neighbour": "Laid out by neighbour embedding",
}


def layout(method: str, reading: str | None) -> str:
    """`reading` says how to read the map, unless its distances are too far off to be read."""
    reading = reading or "Distances on this map are too far off to be read as distances."
    return f"{_LAYOUTS.get(method, 'Laid out by your own method')} (embed={method}). {reading}"


def code(width: int) -> str:
    return (
        f"An autoencoder's code of {width} columns. It was trained to rebuild the rows and keep "
        "neighbours close, so long distances on this map say little."
    )


def fault(name: str, findings: "Findings") -> str:
    words, geometry = _FAULTS[name], findings.geometry
    if name == "distance error" and geometry and geometry.layout == "neighbour":
        words += " This layout does not try to keep distances."
    if (width := findings.embedding.shape[1]) > 2:
        words += f" Like the scores, it is measured on all {width} columns; a picture shows two."
    return words


def meaning(score: str) -> str:
    if score not in MEANINGS and (plain := score.removeprefix("finetuned_")) in MEANINGS:
        return f"After fine-tuning: {MEANINGS[plain]}"
    return MEANINGS.get(score, "")
