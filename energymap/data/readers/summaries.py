"""Rows of a table that are no data: totals and statistics, footnotes, and a repeated header."""

import re

import numpy as np
import pandas as pd

from energymap.data.names import listing

_MOST_ROWS = 16  # under a table
_ROUNDING = 0.05  # how far a statistic as shown may lie from its value
_SUMMARY = re.compile(
    r"(grand |sub-? ?)?totals?|sum|mean|average|avg|median|std|st?d?\.? ?dev|standard deviation"
)
_SUBTOTAL = re.compile(r"sub-? ?totals?")
# These are also names of people and places, so the row's numbers must bear them out.
_STATISTICS = {
    **dict.fromkeys(("sd", "s.d"), "std"),
    **dict.fromkeys(("se", "sem"), "sem"),
    **dict.fromkeys(("var", "variance"), "var"),
    **dict.fromkeys(("min", "minimum"), "min"),
    **dict.fromkeys(("max", "maximum"), "max"),
    **dict.fromkeys(("n", "count"), "count"),
}


def without_summaries(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The table's data, and a note on the rows left out."""
    found = _within(table)
    found |= _below(table.drop(index=list(found)) if found else table)
    if not found:
        return table, []
    rows = listing([f"{row} ({what})" for row, what in sorted(found.items())])
    return table.drop(index=list(found)).infer_objects(), [
        f"Left out rows that are no data: {rows}."
    ]


def _within(table: pd.DataFrame) -> dict[int, str]:
    found: dict[int, str] = {}
    for place, name in enumerate(table.columns[[kind.kind == "O" for kind in table.dtypes]][:3]):
        column = table[name].astype(str)
        marks = [cell for cell in column.unique() if _SUBTOTAL.fullmatch(_word(cell))]
        found |= dict.fromkeys(table.index[column.isin(marks)], "subtotal")
        for row in table.index[column == name] if place == 0 else []:
            if 2 * (table.loc[row].astype(str) == table.columns).sum() > table.shape[1]:
                found[row] = "the header again"
    return found


def _below(table: pd.DataFrame) -> dict[int, str]:
    marked: dict[int, str] = {}
    for row in table.index[:0:-1][:_MOST_ROWS]:
        if (what := _mark(table, row)) is None:
            break
        marked[row] = what
    body = table.drop(index=list(marked))
    found: dict[int, str] = {}
    for row, what in reversed(marked.items()):  # no data follows a summary
        if found or what not in _STATISTICS or _agrees(table.loc[row], body, _STATISTICS[what]):
            found[row] = what
    if len(body) > 4 and _is_sum(body):  # unmarked, or in another language
        found[body.index[-1]] = "total"
    return found


def _mark(table: pd.DataFrame, row: int) -> str | None:
    """What the row calls itself, in a word that is no value of its column."""
    cells = table.loc[row].dropna()
    cells = cells[cells != ""]
    text = {name: cell for name, cell in cells.items() if isinstance(cell, str)}
    for name, cell in text.items():
        word = _word(cell)
        if (_SUMMARY.fullmatch(word) or word in _STATISTICS) and table[name].eq(cell).sum() == 1:
            return word
    alone = len(cells) == 1 < table.shape[1] and table.columns[0] in text
    return "a note" if alone and (table.shape[1] > 2 or " " in cells.iloc[0]) else None


def _word(cell: str) -> str:
    return re.sub(r"\(.*\)", "", cell).strip(" :.").casefold()


def _is_sum(table: pd.DataFrame) -> bool:
    values = table.select_dtypes("number").to_numpy(np.float64, na_value=np.nan)
    last, above = values[-1], values[:-1]
    # A whole number that is no larger than its terms may be their sum by chance.
    larger = np.abs(last) > np.nanmax(np.abs(above), axis=0, initial=0)
    if np.sum(larger | (np.abs(last - last.round()) > 0)) < 2:
        return False
    return bool(np.all(np.isclose(last, np.nansum(above, axis=0), rtol=1e-3) | np.isnan(last)))


def _agrees(row: pd.Series, body: pd.DataFrame, statistic: str) -> bool:
    expected = body.infer_objects().select_dtypes("number").agg(statistic)
    given = pd.to_numeric(row[expected.index], errors="coerce").dropna()
    close = np.isclose(given.astype(float), expected[given.index].astype(float), rtol=_ROUNDING)
    return len(given) > 0 and bool(
        close.all() if statistic in ("min", "max") else close.mean() > 0.5
    )
