"""Numbers as people spell them in tables."""

import re

import numpy as np
import pandas as pd

from energymap.errors import InputError

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "--", ".", "\u2013"}
# Anything meant as a number, also with a currency or a percentage, which we go on to refuse.
_NUMBER = re.compile(
    r"(?!\d+\.\d\d?\.\d+$)"  # not a date or a version
    r"[-+\u2212('$€£\s]*((\d+([.,'\u2019\s]\d+)*\.?|[.,]\d+)(e[-+\u2212]?\d+)?|inf|infinity)"
    r"[-%)$€£\s]*",
    re.IGNORECASE,
)
_GROUPS = r"[-+]?[1-9]\d{0,2}(?:[%s'\u2019 \u00a0\u202f]\d{3})+(?:[%s]\d*)?"
_GROUPED = {".": re.compile(_GROUPS % (",", ".")), ",": re.compile(_GROUPS % (".", ","))}
CODE = re.compile(r"0\d+|\d{16,}")  # digits that would not survive as a number


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not is_number(cell)


def find_decimal(cells: list[str], separator: str) -> str:
    """The decimal mark that the cells prove. 1,234 proves nothing: it may be a thousand."""
    numbers = [cell for cell in cells if is_number(cell)]
    proof = {
        mark: sum(mark in cell and not _GROUPED[other].fullmatch(cell) for cell in numbers)
        for mark, other in (".,", ",.")
    }
    if any(proof.values()):
        return max(proof, key=proof.__getitem__)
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
    cells = column.astype(object).where(column.notna(), "").map(lambda cell: str(cell).strip())
    given = [cell for cell in cells.unique() if cell.lower() not in MISSING]
    if 2 * sum(map(is_number, given)) < max(len(given), 1) or any(map(CODE.fullmatch, given)):
        return cells.astype(object)
    parsed = pd.Series([_parse(cell, decimal) for cell in cells], cells.index, dtype=object)
    return parsed.infer_objects() if all(isinstance(cell, float) for cell in parsed) else parsed


def _parse(cell: str, decimal: str) -> float | str:
    if not cell:
        return np.nan
    text = cell.replace("\u2212", "-")
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^-\d{decimal}]", "", text)
    elif "_" in text or (decimal == "," and "." in text):
        return cell
    try:
        return float(text.replace(decimal, "."))
    except ValueError:
        return cell
