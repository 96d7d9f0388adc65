"""Cells as people spell them in tables: numbers, truth values, categories and gaps."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from energymap.errors import InputError

MISSING = {
    *(
        "",
        "na",
        "n/a",
        "n.a.",
        "<na>",
        "nan",
        "null",
        "none",
        "?",
        "-",
        "--",
        ".",
        "\u2013",
        "\u2014",
    ),
    *("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
}
_NO_CATEGORY = MISSING - {"none"}  # "None" is an answer, as in a column of side effects
TRUTHS = {"true": 1.0, "false": 0.0}
_CURRENCY = "$€£¥₹"
# Anything meant as a number, also with a currency, a percentage or an accountant's brackets.
_NUMBER = re.compile(
    r"(?!\d+\.\d\d?\.\d+$)"  # not a date or a version
    rf"[-+\u2212('{_CURRENCY}\s]*((\d+([.,'\u2019\s]\d+)*\.?|[.,]\d+)(e[-+\u2212]?\d+)?|inf|infinity)"
    rf"[-%){_CURRENCY}\s]*",
    re.IGNORECASE,
)
_SYMBOLS = re.compile(rf"^'|\s*[%{_CURRENCY}]\s*")
_UNIT = re.compile(r"[-+\d.,]*\d(\s(?:°|[^\W\d])\S*)")
_NEGATIVE = re.compile(r"\((.*)\)|(.*\d)-")
_GROUPS = r"[-+]?[1-9]\d?\d?(?:[{0}]\d\d\d?)*[{0}]\d\d\d(?:[{1}]\d*)?"  # also India's 1,00,000
_GROUPED = {
    decimal: re.compile(_GROUPS.format(f"{other}'\u2019 \u00a0\u202f", decimal))
    for decimal, other in (".,", ",.")
}
CODE = re.compile(r"0\d+|\d{16,}|\d+E\d+")  # would not survive as a number, as 007 or the well 1E1


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not is_number(cell)


def find_decimal(cells: list[str], separator: str) -> str:
    """The decimal mark that the cells prove. 1,234 proves nothing: it may be a thousand."""
    numbers = [_bare(cell) for cell in cells if is_number(cell)]
    proof = {
        mark: sum(mark in cell and not _GROUPED[other].fullmatch(cell) for cell in numbers)
        for mark, other in (".,", ",.")
    }
    if any(proof.values()):
        return max(proof, key=proof.__getitem__)
    if any(is_number(cell) and cell.lstrip("-(")[0] in "$£¥₹" for cell in cells):
        return "."  # as is written where the currency goes first
    for cell in numbers:
        if "," in cell or ("." in cell and separator == ";"):
            raise InputError(
                f"{cell} may have decimals or thousands. Set dataset.decimal=comma or =point."
            )
    return "."


def parse_numbers(column: pd.Series, decimal: str) -> pd.Series:
    """A column of text as numbers if that is what it holds, else as trimmed text.

    Cells that are not numbers stay as they are, for the message that names them.
    """
    places, found = distinct_text(column)
    text = [cell.strip() for cell in found]
    cells = _without_unit(text)
    given = [cell for cell in cells if cell.lower() not in MISSING]
    if 2 * sum(map(is_number, given)) < max(len(given), 1) or are_codes(given):
        return pd.Series(np.array(text, object)[places], column.index, object)
    parsed = np.array([_parse(cell, decimal) for cell in cells], object)
    return pd.Series(parsed[places], column.index, object).infer_objects()


def are_codes(cells: list[str]) -> bool:
    """Digits that name a thing. Among fractions, 1E5 or 00 is a number like the others."""
    return any(map(CODE.fullmatch, cells)) and not any(
        is_number(cell) and ("." in cell or "," in cell) for cell in cells
    )


def spell(cell: object) -> str:
    """A whole number has no decimals."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def distinct_text(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the column's values, and those as text. A gap's is the last: ""."""
    places, values = pd.factorize(column)
    return places, [*map(spell, values.tolist()), ""]


def as_text(column: pd.Series) -> np.ndarray:
    places, found = distinct_text(column)
    return np.array(found, object)[places]


def as_numbers(column: pd.Series, way_out: str) -> np.ndarray:
    """Floats with NaN for gaps, or an error at the first cell that is neither."""
    if column.dtype.kind in "biuf":
        values = column.to_numpy(np.float64, na_value=np.nan)
    else:
        places, found = distinct_text(column)
        cells = _without_unit([cell.strip() for cell in found])
        parsed = [TRUTHS.get(cell.lower(), _parse(cell, ".")) for cell in cells]
        values = np.array([np.inf if isinstance(x, str) else x for x in parsed])[places]
    if (bad := np.isinf(values)).any():
        more = f", the first of {bad.sum():,} such cells" if bad.sum() > 1 else ""
        raise InputError(
            f"row {column.index[bad.argmax()]}, column {column.name} holds "
            f"{str(column.iloc[bad.argmax()])[:40]!r}{more}. Put a finite number there, "
            f"or {way_out.format(column.name)}."
        )
    return values


def as_categories(column: pd.Series) -> np.ndarray:
    """Trimmed text, which is empty for each spelling of a gap."""
    places, found = distinct_text(column)
    cells = ["" if cell.strip().lower() in _NO_CATEGORY else cell.strip() for cell in found]
    return np.array(cells, object)[places]


def feature_columns(
    table: pd.DataFrame, categorical: Collection[str], way_out: str
) -> dict[str, np.ndarray]:
    def read(name: str, column: pd.Series) -> np.ndarray:
        if name in categorical:
            return as_categories(column)
        return column.to_numpy() if column.dtype == bool else as_numbers(column, way_out)

    return {name: read(name, column) for name, column in table.items()}


def is_text(column: np.ndarray) -> bool:
    return column.dtype.kind == "O"


def gaps(columns: dict[str, np.ndarray], index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(
        {n: c == "" if is_text(c) else np.isnan(c) for n, c in columns.items()}, index
    )


def require_complete(gaps: pd.DataFrame, way_out: str) -> None:
    if count := int((empty := gaps.to_numpy()).sum()):
        row, place = divmod(int(empty.argmax()), empty.shape[1])
        more = f", the first of {count:,} such cells" if count > 1 else ""
        raise InputError(
            f"row {gaps.index[row]}, column {gaps.columns[place]} is empty or NaN{more}. {way_out}."
        )


def expand_vectors(table: pd.DataFrame) -> pd.DataFrame:
    """A column `v` with a vector of numbers in each cell becomes v_0, v_1 and so on."""
    if all(dtype.kind != "O" for dtype in table.dtypes):
        return table
    parts = []
    for name, column in table.items():
        first = next(iter(column.dropna()), 0) if column.dtype.kind == "O" else 0
        if np.ndim(first) == 1 and np.asarray(first).dtype.kind in "biuf":
            vectors: list = [cell if np.ndim(cell) else [] for cell in column]
            whole = len(set(map(len, vectors))) == 1
            column = pd.DataFrame(np.stack(vectors) if whole else vectors, table.index)
            column = column.add_prefix(f"{name}_")
        elif not pd.api.types.is_hashable(first):  # such as a list of tags
            column = column.map(str, na_action="ignore")
        parts.append(column)
    return pd.concat(parts, axis=1)


def _without_unit(cells: list[str]) -> list[str]:
    """39.1 for 39.1 mm, if every cell ends in the same unit."""
    given = [cell for cell in cells if cell.lower() not in MISSING]
    if not given or not (found := _UNIT.fullmatch(given[0])):
        return cells
    if not all(cell.endswith(found[1]) for cell in given):
        return cells
    return [cell.removesuffix(found[1]) for cell in cells]


def _bare(cell: str) -> str:
    """Without its currency or percent sign, and with any minus in front."""
    text = _SYMBOLS.sub("", cell.replace("\u2212", "-"))
    return f"-{negative[1] or negative[2]}" if (negative := _NEGATIVE.fullmatch(text)) else text


def _parse(cell: str, decimal: str) -> float | str:
    if cell.lower() in MISSING:
        return np.nan
    text = _bare(cell)
    if text.lower() in MISSING:  # an accountant's zero is $-
        return 0.0 if text == "-" else cell
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^-\d{decimal}]", "", text)
    elif "_" in text or (decimal == "," and "." in text):
        return cell
    try:
        # A percentage is the fraction that a workbook holds for it.
        return float(text.replace(decimal, ".") + "e-2" * ("%" in cell))
    except ValueError:
        return cell
