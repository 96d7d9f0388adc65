"""The few scores that a user acts on, in plain words."""

from collections.abc import Mapping
from math import isfinite

# In order of importance: a score, how it is shown, and what it says.
_LINES = (
    ("finetuned_accuracy", "{:.1%}", "of held-out rows are classed right after fine-tuning"),
    ("probe_accuracy", "{:.1%}", "of held-out rows are classed right from their codes"),
    ("unexplained", "{:.1%}", "of the known coordinates' variance is missing from the map"),
    ("knn_accuracy", "{:.1%}", "of rows lie among rows of their own label"),
    ("trustworthiness", "{:.3f}", "for keeping unlike rows apart; 1 is best, 0.5 is chance"),
    ("triplet_accuracy", "{:.3f}", "for keeping the overall arrangement; 1 is best, 0.5 is chance"),
    ("unreconstructed", "{:.1%}", "of the rows' variance is lost in decoding their codes"),
)
_MOST = 4


def headlines(scores: Mapping[str, float]) -> list[tuple[str, str, str]]:
    """The name, the value as text and the words that follow it, for at most four scores."""
    known = {name for name, score in scores.items() if isfinite(score)}
    lines = [(name, form.format(scores[name]), say) for name, form, say in _LINES if name in known]
    return lines[:_MOST]


def summary(scores: Mapping[str, float]) -> str:
    """What the command prints last."""
    lines = [f"{value:>6} {words} ({name})" for name, value, words in headlines(scores)]
    return "\n".join([*lines, "metrics.json holds every score, and report.html explains them."])
