"""Which of a table's columns are features, and which are identifiers, labels or free text."""

import re

import numpy as np
import pandas as pd

from energymap.data.cells import (
    TRUTHS,
    are_codes,
    as_categories,
    as_text,
    is_number,
    is_word,
    spell,
)
from energymap.data.names import key, words

MAX_CLASSES = 200  # of a label
MAX_CATEGORIES = 50  # of a text column that becomes features
_FEW = 12  # so few numbers may be classes or grades
# A whole name among NAMES gives a column away, and so does a name's first or last among WORDS.
_ID_WORDS = {"id", "ids", "idx", "uid", "uuid", "identifier", "unnamed"}
_ID_NAMES = _ID_WORDS | {
    *("index", "row", "no", "nr", "number", "key", "name", "sample", "#", "rownames"),
    *("patient", "participant", "customer", "user", "case", "record", "serial", "code"),
}
_COUNTER_WORDS = {"no", "nr", "number", "code"}  # as the last word, of values that are all distinct
_KIND_WORDS = {"category", "group", "type", "kind"}  # may name the label, or a feature
_LABEL_WORDS = {"label", "labels", "class", "classes", "target", "category", "cluster", "group"}
_DESIGN_NAMES = {"batch", "fold", "split"}
_LABEL_NAMES = {
    *_LABEL_WORDS | _DESIGN_NAMES,
    *("targets", "gnd", "digit", "species", "type", "outcome", "diagnosis", "cell type"),
    *("celltype", "leiden", "louvain", "subject"),
}
_NAMELESS = re.compile(r"(column|v|x)?\d+", re.IGNORECASE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{1,4}([./-])(\d\d?|[a-z]{3})\1\d{2,4}\b")


def names_a_non_feature(name: str) -> bool:
    return " ".join(words(name)) in _ID_NAMES | _LABEL_NAMES


def is_nameless(name: str) -> bool:
    return _NAMELESS.fullmatch(name) is not None


def holds_numbers(column: pd.Series) -> bool:
    """Also true of numbers with a few bad cells, which must be reported and not left out."""
    if column.dtype.kind != "O" or column.dtype == "category":
        return column.dtype.kind in "iuf"
    counts = column.value_counts().rename(spell)
    numbers, strays = sum(map(is_number, counts.index)), counts[list(map(is_word, counts.index))]
    if len(strays) and strays.min() > 1 and len(counts) <= _FEW:  # grades such as 1, 2, 3 and 4+
        return False
    few = len(strays) <= min(numbers, 5 + numbers // 20)
    return numbers > 0 and few and not are_codes(list(counts.index))


def holds_truths(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return column.dtype.kind == "b"
    found = {cell.lower() for cell in set(as_categories(column))} - {""}
    return bool(found) and found <= TRUTHS.keys()


def holds_text(column: pd.Series) -> bool:
    return not (holds_numbers(column) or holds_truths(column))


def set_aside(table: pd.DataFrame, candidates: list[str], labelled: bool) -> dict[str, str]:
    """The candidates that should not be features unless the user says so, and why."""
    numeric = [name for name in candidates if holds_numbers(table[name])]
    whole = {name for name in numeric if is_whole(table[name])}
    fractional = set(numeric) - whole
    reasons = {}
    for name in candidates:
        column, is_numeric = table[name], name in whole or name in fractional
        role = _role_by_name(name, discrete=name not in fractional, numeric=is_numeric)
        if not role and not column.count():
            role = "empty"
        elif not (role or is_numeric or holds_truths(column)):
            role = _role_of_text(as_categories(column))
        elif is_numeric and 2 * column.count() < len(column) and name.startswith("column"):
            role = role or "nameless and mostly empty"  # as is a sum beside a sheet's table
        if role:
            reasons[name] = role

    # Where the name says nothing, the values may: a counter, or, in a table without names, whole
    # numbers at one end of fractions.
    rest = [name for name in numeric if name not in reasons]
    if len(table) < 5 or len(rest) < 3:
        return reasons
    has_x = any(key(name) == "x" for name in table)
    unlabelled = not labelled and "label" not in reasons.values()
    has_fractions = not whole.issuperset(rest)
    alone = has_fractions and whole.isdisjoint(rest[1:-1])
    for name in (name for name in rest if name in whole):
        if has_x and key(name) in ("x", "y", "z"):
            continue
        values, nameless = table[name], is_nameless(name)
        ordered, first = values.is_monotonic_increasing, name == table.columns[0]
        outer = nameless and name in (rest[0], table.columns[-1])
        if values.is_unique:
            counts_rows = values.max() - values.min() == len(values) - 1
            numbered = not _COUNTER_WORDS.isdisjoint(words(name)[-1:])
            if counts_rows or numbered or (first and (ordered or (nameless and alone))):
                reasons[name] = "identifier"
        elif unlabelled and (
            key(name) == "y" or (outer and (alone or (ordered and has_fractions)))
        ):
            reasons |= {name: "label"} if is_categorical(values) else {}
    return reasons


def _role_of_text(cells: np.ndarray) -> str | None:
    kinds = {key(cell) for cell in set(cells)} - {""}
    if kinds and all(map(_DATE.match, kinds)):
        return "dates"
    if not 2 <= len(kinds) <= min(MAX_CATEGORIES, len(cells) // 2):
        return "text"
    return "mostly empty text" if np.mean(cells == "") > 0.5 else None  # such as remarks


def _role_by_name(name: str, discrete: bool, numeric: bool) -> str | None:
    parts = words(name)
    ends = {parts[0], parts[-1]} if parts and discrete else set()
    if (parts and _ID_NAMES.issuperset(parts)) or ends & _ID_WORDS or name.endswith("(index)"):
        return "identifier"
    # Text such as `age group`, or get_dummies' `class_First`, is a label only by its whole name.
    labels = _LABEL_WORDS if numeric else _LABEL_WORDS & {"label", "target", "cluster"}
    names = _LABEL_NAMES if numeric else _LABEL_NAMES - _KIND_WORDS
    return "label" if " ".join(parts) in names or ends & labels else None


def guess_label(table: pd.DataFrame, aside: list[str], features: list[str]) -> str | None:
    """The first column of classes that is named like a label, or else the first of them.

    One of the `features` may be taken for its name, or as text beside numbers.
    """

    def rank(name: str) -> int:
        whole, parts = " ".join(words(name)), set(words(name))
        if whole in _LABEL_NAMES - _DESIGN_NAMES - _KIND_WORDS | {"y"}:
            return 0
        if whole in _KIND_WORDS or parts & _LABEL_WORDS:
            return 1
        return 3 if whole == "split" or _DATE.match(str(table[name].iloc[0])) else 2

    others = [name for name in features if not holds_numbers(table[name])]
    beside_numbers = len(others) < len(features)
    candidates = {*aside, *(name for name in others if key(name) in _LABEL_NAMES | {"y"})}
    candidates |= {name for name in others if beside_numbers and holds_text(table[name])}
    classes = [
        name
        for name in table
        if name in candidates and is_categorical(table[name], key(name) == "label")
    ]
    return min(classes, key=rank, default=None)


def as_typed(values: pd.Series, text: pd.Series) -> pd.Series:
    """A side column as its numbers, or as its text where they would not say the same."""
    if values.dtype.kind not in "iuf":
        return text
    text = text.where(values.notna(), "")
    spelled = as_text(values)
    same = text == spelled if is_whole(values) else (text == spelled) | (text == spelled + ".0")
    if same.all():
        return values
    distinct = list(set(text) - {""})
    merged = len(distinct) > values.nunique()  # as 1.1 and 1.10
    names_rows = _role_by_name(str(values.name), True, True) == "identifier" or are_codes(distinct)
    few = len(distinct) <= min(MAX_CATEGORIES, len(values) // 2)
    return text if merged or names_rows or few else values


def looks_like_classes(column: pd.Series) -> bool:
    return is_whole(column) and is_categorical(column) and column.nunique() <= _FEW


def is_whole(column: pd.Series) -> bool:
    if column.dtype.kind not in "iuf":
        return False
    values = column.dropna().to_numpy(np.float64)
    return bool(np.all((values == values.round()) & (np.abs(values) < 2**63)))


def is_categorical(column: pd.Series, however_many: bool = False) -> bool:
    discrete = column.dtype.kind in "Ob" or is_whole(column)
    most = len(column) - 1 if however_many else min(MAX_CLASSES, len(column) // 2)
    return discrete and 2 <= column.nunique() <= most
