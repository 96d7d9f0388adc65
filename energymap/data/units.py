"""Which columns of numbers share a unit, judged by their names and their ranges.

Standardising columns that share one would give a pixel at the border, or the last principal
component, the weight of the first. Leaving columns in different units lets the largest rule.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from energymap.data.names import words

# Columns named by one of these and a number are the axes of one space.
_AXES = re.compile(
    r"pca?|(principal )?comp(onent)?|svd|dim(ension)?|emb(ed(ding)?)?s?|vec(tor)?|latent"
    r"|px|pix(el)?|umap|t ?sne|coord(inate)?"
)
_COORDINATES = dict.fromkeys("xyz", "xyz") | dict.fromkeys(
    ("lat", "latitude", "lon", "long", "lng", "longitude"), "degrees"
)
# The widest range over the narrowest, up to which scaling would change little.
_ALIKE = 3
# The widest range over the lower quartile's, for columns that only a number tells apart.
_ALIKE_IF_NUMBERED = 10
_JUDGED_ROWS = 2_000


def unit_groups(values: np.ndarray, names: Sequence[str]) -> list[list[int]]:
    """The columns of each unit. A lone column of 0 and 1, or a constant, has no unit."""
    families: dict[tuple[str, bool], list[int]] = defaultdict(list)
    for place, name in enumerate(names):
        families[_family(name)].append(place)
    groups = []
    for (_, declared), members in families.items():
        if len(members) > 1 and (declared or _look_alike(values[:, members])):
            groups.append(members)
        else:
            groups += [[place] for place in members]
    ranges = _ranges(values)
    is_flag = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
    groups = [g for g in groups if ranges[g].any() and not is_flag[g].all()]
    widest = [ranges[group].max() for group in groups]
    if groups and max(widest) <= _ALIKE * min(widest):
        return [sorted(place for group in groups for place in group)]
    return groups


def ruling_column(rows: np.ndarray, names: Sequence[str]) -> str | None:
    """A sentence on the column, if there is one, that holds most variance through its unit."""
    rows = rows[:: -(-len(rows) // _JUDGED_ROWS)]
    variances = rows.var(axis=0, dtype=np.float64)
    place = int(variances.argmax())
    if variances[place] <= variances.sum() / 2:
        return None
    if len(unit_groups(rows, names or [""] * rows.shape[1])) < 2:
        return None
    name = names[place] if names else f"Column {place} (counted from 0)"
    share = variances[place] / variances.sum()
    return f"{name} holds {share:.1%} of the variance, so the other columns will hardly count."


def _family(name: str) -> tuple[str, bool]:
    """The name without its number or axis, and whether it says that its family shares a unit."""
    parts = words(re.sub(r"\d+", " ", name))
    if any(_AXES.fullmatch(part) for part in parts) and re.search(r"\d", name):
        return " ".join(parts), True
    if not re.search(r"\d", name) and any(part in _COORDINATES for part in parts):
        return " ".join(_COORDINATES.get(part, part) for part in parts), True
    return "" if len(name) == 1 else " ".join(parts), False


def _look_alike(values: np.ndarray) -> bool:
    """Like pixels or an embedding, of which none dwarfs the rest, or like principal components."""
    ranges = _ranges(values)
    varying = ranges[ranges > 0]
    if not len(varying):
        return True
    if varying.max() <= _ALIKE_IF_NUMBERED * np.quantile(varying, 0.25, method="lower"):
        return True
    return _look_like_components(values)


def _look_like_components(values: np.ndarray) -> bool:
    """Centred, and widest first. A part of their rows is only roughly so, as other columns may
    be by chance, so its spreads must also fall gradually.
    """
    spread, offset = np.nanstd(values, axis=0), np.abs(np.nanmean(values, axis=0))
    falling = np.all(spread <= 2 * np.minimum.accumulate(spread))
    gradual = np.all(spread[:-1] <= _ALIKE_IF_NUMBERED * spread[1:])
    return bool(falling and np.all(offset <= (0.5 if gradual else 1e-3) * spread))


def _ranges(values: np.ndarray) -> np.ndarray:
    return np.nanmax(values, axis=0) - np.nanmin(values, axis=0)
