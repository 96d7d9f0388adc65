"""Users' tables: delimited text, workbooks and Parquet."""

import csv
import io
import warnings
from collections.abc import Callable
from dataclasses import replace
from lzma import LZMAError
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from energymap.data.cells import are_codes, expand_vectors, find_decimal, parse_numbers, spell
from energymap.data.loading import reading, require_fits
from energymap.data.names import find, listing, unique_names
from energymap.data.readers import roles
from energymap.data.readers.content import Content, FileOptions
from energymap.data.readers.summaries import without_summaries
from energymap.data.readers.table_layout import find_layout, find_separator, split, usual_width
from energymap.errors import InputError

MAX_TEXT_BYTES = 1_000_000_000
_HEAD = 1 << 17  # characters that show the layout, or ten lines if they are longer


def read_text(path: Path, options: FileOptions, seed: int) -> Content:
    with reading(path, "a table", csv.Error, LookupError, LZMAError):
        utf8, notes = _as_utf8(path, options.encoding)
        return _parse(utf8, options, seed, notes)


def read_workbook(path: Path, options: FileOptions, seed: int) -> Content:
    """A sheet is read as the CSV of its values, so that both are understood alike."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with reading(path, "a workbook", CalamineError, csv.Error):
        book = CalamineWorkbook.from_path(str(path))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if options.sheet is not None:
            names = [find("sheet", options.sheet, [sheet.name for sheet in sheets])]
        merges = path.suffix.lower() != ".ods"  # which calamine cannot list
        found = (book.get_sheet_by_name(name, load_merged_cells=merges) for name in names)
        sheet = max(found, key=lambda sheet: sheet.height * sheet.width)
        text = _as_csv(sheet.to_python(False), sheet.merged_cell_ranges if merges else [])
        offered = listing([sheet.name for sheet in sheets])
        notes = [f"Sheet: {sheet.name}. dataset.sheet: {offered}."] * (len(sheets) > 1)
        return _parse(text.encode(), replace(options, separator=","), seed, notes)


def read_parquet(path: Path, options: FileOptions, seed: int) -> Content:
    from pyarrow import ArrowException, parquet

    with reading(path, "Parquet", ArrowException), parquet.ParquetFile(path) as file:
        groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
        values = sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
        count = max(file.metadata.num_rows, 1)
        require_fits(count, values // count, "Save fewer rows or columns")
        # pandas cannot rebuild each type that its metadata names, such as an Arrow list.
        stored = file.read().flatten().to_pandas(ignore_metadata=True, integer_object_nulls=True)
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    for level in reversed(index):
        if isinstance(level, str):
            name, cells = None if level.startswith("__index") else level, stored.pop(level)
        else:
            name, cells = level["name"], range(level["start"], level["stop"], level["step"])
            if (name is None and cells == range(len(stored))) or len(cells) != len(stored):
                continue
        stored.insert(0, f"{name} (index)" if name else "index", cells, allow_duplicates=True)
    stored = expand_vectors(stored)
    stored.columns, stored.index = unique_names(stored.columns), pd.RangeIndex(1, len(stored) + 1)
    table = stored.copy(deep=False)
    for name, dtype in stored.dtypes.items():
        if dtype.kind == "O" and dtype != "category":
            table[name] = parse_numbers(stored[name], ".")
    table, notes = without_summaries(table)
    return _content(table, lambda names: stored[names], options, seed, notes)


def _as_csv(rows: list[list[Any]], merged: list[Any]) -> str:
    for (top, left), (bottom, right) in merged:
        if left == right:  # one value for several rows, which only the first holds
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    csv.writer(text := io.StringIO()).writerows(map(spell, row) for row in rows)
    return text.getvalue()


def _as_utf8(path: Path, encoding: str | None) -> tuple[bytes, list[str]]:
    from bs4.dammit import UnicodeDammit

    with get_handle(path.resolve(), "rb", compression="infer", is_text=False) as file:
        raw = file.handle.read(MAX_TEXT_BYTES + 1)
    if len(raw) > MAX_TEXT_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_TEXT_BYTES:,} bytes of text. "
            "Save it as .npy, of which dataset.subset=N reads a part."
        )
    notes = []
    if encoding is None:  # a byte-order mark comes first
        decoded = UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"])
        text, found = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
        notes = [f"Read the text as {found} (dataset.encoding)."] * (not found.startswith("utf"))
    else:
        text = raw.decode(encoding).removeprefix("\ufeff")
    if "\0" in text[:_HEAD]:
        raise InputError(
            f"{path} is not text, or needs its encoding named, as in dataset.encoding=utf-16-le"
        )
    return text.encode(), notes


def _parse(utf8: bytes, options: FileOptions, seed: int, notes: list[str]) -> Content:
    def opened() -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(utf8), "utf-8")

    file = opened()
    for _ in range(options.skip_lines):
        file.readline()
    lines = file.readlines(_HEAD) + [file.readline() for _ in range(10)]
    separator = options.separator or find_separator(lines)
    head = split(lines, separator)
    if not any(map(any, head)):
        raise InputError(f"{options.path} holds no data")
    names, start, titles, units = find_layout(head, options.header)
    body = head[start:]
    decimal = {"point": ".", "comma": ","}.get(options.decimal or "") or find_decimal(
        [cell for row in body for cell in row], separator
    )
    width = max(map(len, [*body, names or []]))

    def read(**settings: Any) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such columns are parsed below
            warnings.filterwarnings("ignore", ".*float_precision")  # pandas 2 loses digits without
            table = pd.read_csv(
                opened(),
                sep=r"\s+" if separator == " " else separator,
                names=range(width),
                skiprows=options.skip_lines + start,
                skipinitialspace=True,
                skip_blank_lines=False,  # so that the index counts the file's rows
                keep_default_na=False,  # "NA" may be a label
                **settings,
            )
        return table.set_axis(table.index + options.skip_lines + start + 1)

    codes = [i for i in range(width) if are_codes([row[i] for row in body if i < len(row)])]
    table = read(
        decimal=decimal,
        dtype=dict.fromkeys(codes, object),
        na_values=[""],
        float_precision="round_trip",
        low_memory=decimal == ".",
    ).dropna(how="all")
    for column in table.select_dtypes(exclude=["number", "bool"]):
        table[column] = parse_numbers(table[column], decimal)
    table = _trimmed(table, names or [""] * usual_width(body), separator)

    notes += [f"Skipped {titles} line(s) of text above the table."] * bool(titles)
    notes += [f"Skipped row {options.skip_lines + start}, as it holds units."] * units
    places = dict(zip(_headings(list(table), names, notes), table, strict=True))
    data, left_out = without_summaries(table.set_axis(list(places), axis=1))

    def spelling(wanted: list[str]) -> pd.DataFrame:
        found = read(usecols=[places[name] for name in wanted], dtype=object).loc[data.index]
        text = {name: found[places[name]].fillna("").str.strip() for name in wanted}
        return pd.DataFrame({name: roles.as_typed(data[name], text[name]) for name in wanted})

    return _content(data, spelling, options, seed, notes + left_out)


def _trimmed(table: pd.DataFrame, header: list[str], separator: str) -> pd.DataFrame:
    """Without empty rows, and empty columns that have no name."""
    width = len(header)
    blank = table.isna() | table.eq("")
    if (long := ~blank.iloc[:, width:].all(axis=1)).any():
        raise InputError(
            f"row {long.idxmax()} has {np.flatnonzero(~blank.loc[long.idxmax()])[-1] + 1} cells, "
            f"and the table has {width} columns. Put quotes round a cell that holds {separator!r}."
        )
    named = table.columns.isin([place for place, name in enumerate(header) if name])
    return table.loc[~blank.all(axis=1), named | ~blank.all(axis=0)]


def _headings(places: list[int], header: list[str] | None, notes: list[str]) -> list[str]:
    if header is None:
        notes.append("No header: call the columns column1, column2, ... in dataset.label.")
    given = dict(enumerate(header or []))
    if header and not given[0]:
        given[0] = "index"
    return unique_names([given.get(i) or f"column{i + 1}" for i in places])


def _content(
    table: pd.DataFrame,
    spelling: Callable[[list[str]], pd.DataFrame],
    options: FileOptions,
    seed: int,
    notes: list[str],
) -> Content:
    rows = options.pick(len(table), table.shape[1], seed)
    return Content(len(table), rows, table.iloc[rows], notes=notes, spelling=spelling)
