"""Which of a table's columns are features, and which are identifiers, labels or text."""

import numpy as np
import pandas as pd

from energymap.data.cells import CODE, is_number, is_word
from energymap.data.names import key, words
from energymap.errors import InputError

MAX_CLASSES = 200
# A whole name among NAMES gives a column away, and so does a name's first or last among WORDS.
_ID_WORDS = {"id", "ids", "idx", "uid", "uuid", "identifier", "unnamed"}
_ID_NAMES = _ID_WORDS | {"index", "row", "no", "nr", "number", "key", "name", "sample", "#"}
_LABEL_WORDS = {"label", "labels", "class", "classes", "target", "category", "cluster", "group"}
_LABEL_NAMES = _LABEL_WORDS | {
    *("targets", "gnd", "digit", "species", "type", "outcome", "diagnosis", "cell type"),
    *("celltype", "leiden", "louvain", "subject", "batch", "fold", "split"),
}


def names_a_non_feature(name: str) -> bool:
    return " ".join(words(name)) in _ID_NAMES | _LABEL_NAMES


def holds_numbers(column: pd.Series) -> bool:
    """Also true of numbers with some bad cells, which must be reported and not left out."""
    if column.dtype.kind != "O" or column.dtype == "category":
        return column.dtype.kind in "iuf"
    cells = [str(cell) for cell in column.dropna().unique()]
    numbers = sum(map(is_number, cells))
    return numbers >= max(sum(map(is_word, cells)), 1) and not any(map(CODE.fullmatch, cells))


def set_aside(table: pd.DataFrame, candidates: list[str], labelled: bool) -> dict[str, str]:
    """The candidates that should not be features unless the user says so, and why."""
    numeric = [name for name in candidates if holds_numbers(table[name])]
    whole = {name for name in numeric if is_whole(table[name])}
    reasons = dict.fromkeys(sorted(set(candidates) - set(numeric)), "text")
    for name in numeric:
        parts = words(name)
        ends = {parts[0], parts[-1]} if parts and name in whole else set()
        if " ".join(parts) in _ID_NAMES or ends & _ID_WORDS or name.endswith("(index)"):
            reasons[name] = "identifier"
        elif " ".join(parts) in _LABEL_NAMES or ends & _LABEL_WORDS:
            reasons[name] = "label"

    # Where the name says nothing, the values may: a counter, or whole numbers at one end of a
    # table of fractions.
    rest = [name for name in numeric if name not in reasons]
    keys = {key(name) for name in table}
    unlabelled = not labelled and "label" not in reasons.values()
    for name in (name for name in rest if name in whole):
        values, others = table[name], len(rest) - 1
        if len(values) < 5 or others < 2 or ("x" in keys and key(name) in ("x", "y", "z")):
            continue
        ordered = values.is_monotonic_increasing
        alone = not whole.intersection(rest[1:-1]) and not whole.issuperset(rest)
        first, outer = name == table.columns[0], name in (rest[0], table.columns[-1])
        stands_out = outer and (alone or (ordered and not whole.issuperset(rest)))
        if values.is_unique:
            if values.max() - values.min() == len(values) - 1 or (first and (ordered or alone)):
                reasons[name] = "identifier"
        elif unlabelled and is_categorical(values) and (key(name) == "y" or stands_out):
            reasons[name] = "label"
    return reasons


def guess_label(table: pd.DataFrame, candidates: list[str]) -> str | None:
    """The first column of classes that is named like one, or else the first of them."""
    classes = [name for name in candidates if is_categorical(table[name], key(name) == "label")]
    names = _LABEL_NAMES - {"batch", "fold", "split"} | {"y"}
    named = [n for n in classes if " ".join(words(n)) in names or _LABEL_WORDS & set(words(n))]
    return next(iter(named + sorted(classes, key=lambda name: key(name) == "split")), None)


def is_whole(column: pd.Series) -> bool:
    if column.dtype.kind not in "iuf":
        return False
    values = column.dropna().to_numpy(np.float64)
    return bool(np.all((values == values.round()) & (np.abs(values) < 2**63)))


def is_categorical(column: pd.Series, however_many: bool = False) -> bool:
    discrete = column.dtype.kind in "Ob" or is_whole(column)
    most = len(column) - 1 if however_many else min(MAX_CLASSES, len(column) // 2)
    return discrete and 2 <= column.nunique() <= most


def numbers(table: pd.DataFrame, way_out: str) -> np.ndarray:
    """The table as finite numbers, or an error at its first cell that is not one."""
    values = np.empty(table.shape)
    for place, (_, column) in enumerate(table.items()):
        parsed = pd.to_numeric(column, errors="coerce")
        values[:, place] = parsed.to_numpy(np.float64, na_value=np.nan)
    bad = ~np.isfinite(values)
    if bad.any():
        row, place = divmod(int(bad.argmax()), bad.shape[1])
        cell, name = table.iloc[row, place], table.columns[place]
        fault = "is empty or NaN" if pd.isna(cell) or cell == "" else f"holds {str(cell)[:40]!r}"
        more = f", the first of {bad.sum():,} such cells" if bad.sum() > 1 else ""
        raise InputError(
            f"row {table.index[row]}, column {name} {fault}{more}. Put a plain, finite number "
            f"there, delete the row, or {way_out.format(name)}."
        )
    return values
