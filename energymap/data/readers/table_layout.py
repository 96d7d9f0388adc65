"""How a text table is laid out, judged by its first lines: separator, titles and header."""

import csv
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from energymap.data.cells import is_number, is_word
from energymap.data.readers.roles import names_a_non_feature
from energymap.errors import InputError

Row = list[str]
csv.field_size_limit(2**31 - 1)  # under a wrong separator, a whole line is one cell


class TableLayout(NamedTuple):
    names: Row | None  # the header, if there is one
    start: int  # the first row after it
    titles: int  # rows of text that are neither header nor data
    units: bool = False  # a row of units lies between the header and `start`


def split(lines: list[str], separator: str) -> list[Row]:
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def find_separator(lines: list[str]) -> str:
    """The one that yields most numbers. The comma loses a tie, as it may be a decimal mark."""
    tables = {separator: split(lines, separator) for separator in "\t;|,"}
    counts = {
        separator: sum(is_number(cell) for row in rows for cell in row)
        for separator, rows in tables.items()
        if usual_width(rows) > 1
    }
    spaced = any(is_number(cell) for row in split(lines, " ") for cell in row[1:])
    return max(counts, key=counts.__getitem__, default=" " if spaced else ",")


def find_layout(rows: list[Row], header: bool | None) -> TableLayout:
    width = usual_width(rows)
    body = [row for row in rows if any(row) and len(row) == width]
    late = body[len(body) // 2 :]  # clear of titles
    numeric = [i for i in range(width) if _mostly_numbers([row[i] for row in late])]

    def is_data(row: Row) -> bool:
        cells = [row[i] for i in numeric if i < len(row)]
        if len(row) < width and any(map(is_word, row)):  # a title, such as "Year,2024"
            return 2 * sum(map(is_number, cells)) > len(numeric)
        return any(map(is_number, cells)) and not any(map(is_word, cells))

    first = next((i for i, row in enumerate(rows) if is_data(row)), min(1, len(rows) - 1))
    # Of the rows above the data, the fullest is the header if it is more than a title.
    top = max(range(first), key=lambda i: (_filled(rows[i]), any(rows[i + 1])), default=first)
    if 2 * _filled(rows[top]) <= _filled(rows[first]) and not _index_only(rows[top], width):
        top = first
    if header is None:
        header = _is_header(rows[top], [r for r in rows[top + 1 :] if len(r) == width], numeric)
    titles = sum(any(row) for row in rows[:top])
    if not header:
        return TableLayout(None, top, titles)
    names = [rows[top][0].removeprefix("#").strip() or rows[top][0], *rows[top][1:]]
    if names[0] == "#" and len(names) > width:  # NumPy writes its header as a comment
        names = names[1:]
    if len(names) == width - 1 and any(row[-1] for row in body):  # R leaves its index unnamed
        names = ["", *names]
    below = [rows[top + 1][i] for i in numeric if top + 1 < first and i < len(rows[top + 1])]
    units = sum(map(is_word, below)) > sum(map(is_number, below))
    return TableLayout(names, top + 1 + units, titles, units)


def _is_header(row: Row, body: list[Row], numeric: list[int]) -> bool:
    """Never true of a row that may be data: where the file does not show, the user says."""
    cells = [row[i] for i in numeric if i < len(row)]
    numbers, words = list(filter(is_number, cells)), list(filter(is_word, cells))
    if len(words) > len(numbers):
        return True
    rest = [[other[i] for i in numeric] for other in body if any(other)]
    below = {cell for other in body for cell in other if cell}
    if any(names_a_non_feature(cell) and cell not in below for cell in row):
        return True
    if not numeric:  # all text: a name does not come up again as a value
        return below.isdisjoint(row)
    if len(numbers) > 1 and numbers == [str(i) for i in range(len(numbers))]:  # pandas' default
        fractional = not any(cell.lstrip("-").isdigit() for other in rest for cell in other)
        if not row[0] or words or len(numbers) >= (3 if fractional else 8):
            return True
    elif _evenly_rising(numbers) and not any(map(_evenly_rising, rest)):
        return True
    elif not words and not (_rising(numbers) and len(rest) > 9 and not any(map(_rising, rest))):
        return False
    raise InputError(
        f"cannot tell whether the row {', '.join(row[:6])}{', ...' * (len(row) > 6)} names the "
        "columns or is data. Set dataset.header=true or dataset.header=false."
    )


def _rising(cells: Row) -> bool:
    """Like the years or wavelengths that may name columns."""
    values = [cell.replace(",", ".") for cell in cells]
    if len(values) < 3 or not all(value.replace(".", "", 1).isdigit() for value in values):
        return False
    return all(float(a) < float(b) for a, b in pairwise(values))


def _evenly_rising(cells: Row) -> bool:
    """Too many equal steps for measurements, as in the years of the World Bank's tables."""
    if len(cells) < 8 or not all(map(str.isdecimal, cells)):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(cells)}
    return len(steps) == 1 and min(steps) > 0


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row) for row in reversed(rows) if any(row))
    return max(widths, key=widths.__getitem__, default=0)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _index_only(row: Row, width: int) -> bool:
    return len(row) == width == 2 and not row[0] and bool(row[1])


def _mostly_numbers(cells: Row) -> bool:
    return sum(map(is_number, cells)) > sum(map(is_word, cells))
