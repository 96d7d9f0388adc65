"""Which scores can rank methods, which way, and which of them a comparison opens on."""

from collections.abc import Iterable

from energymap.errors import InputError

# 1 where higher is better, in the order of interest. Scores such as `stress` are absent: each
# method measures them against its own distances or energy, so they rank nothing.
DIRECTIONS = {
    "unexplained": -1,
    "finetuned_accuracy": 1,
    "probe_accuracy": 1,
    "linear_accuracy": 1,
    "knn_accuracy": 1,
    "trustworthiness": 1,
    "continuity": 1,
    "triplet_accuracy": 1,
    "spearman": 1,
    "finetuned_auc": 1,
    "probe_auc": 1,
    "linear_auc": 1,
}
ARROWS = {1: " ↑", -1: " ↓", 0: ""}
MOST_SHOWN = 5


def heading(score: str) -> str:
    return score + ARROWS[DIRECTIONS.get(score, 0)]


def ordered(rows: Iterable[Iterable[str]]) -> list[str]:
    """Every score that some row has, those that rank first."""
    known = dict.fromkeys(name for row in rows for name in row)
    return list(dict.fromkeys([*(name for name in DIRECTIONS if name in known), *known]))


def choose(rows: list[set[str]], known: list[str], wanted: list[str] | None) -> list[str]:
    """The `wanted` scores, or else a few that rank, preferring those that most rows have."""
    if wanted == ["all"]:
        return known
    if unknown := [name for name in wanted or [] if name not in known]:
        raise InputError(f"no run has the score {unknown[0]}. They have: {', '.join(known)}")
    if wanted:
        return list(dict.fromkeys(wanted))
    counts = {name: sum(name in row for row in rows) for name in known if name in DIRECTIONS}
    shared = [name for name, count in counts.items() if count > 1] or list(counts) or known
    few = sorted(shared, key=lambda name: -counts.get(name, 0))[:MOST_SHOWN]
    return [name for name in known if name in few]
