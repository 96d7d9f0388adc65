"""Users' tables: delimited text and Parquet."""

import csv
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from energymap.data.cells import CODE, find_decimal, parse_numbers
from energymap.data.loading import reading, require_fits
from energymap.data.names import unique_names
from energymap.data.readers.content import Content, FileOptions
from energymap.data.readers.table_layout import find_layout, find_separator, split, usual_width
from energymap.errors import InputError

MAX_TEXT_BYTES = 1_000_000_000
_HEAD = 1 << 17  # characters that show the layout, or ten lines if they are longer
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)


def read_text(path: Path, options: FileOptions, seed: int) -> Content:
    if (size := path.stat().st_size) > MAX_TEXT_BYTES:
        raise InputError(
            f"{path} has {size:,} bytes, over the limit of {MAX_TEXT_BYTES:,} for text. "
            "Save it as .npy, of which dataset.subset=N reads a part."
        )
    with reading(path, "a table", csv.Error, LookupError):
        try:
            table, notes = _parse(path, options)
        except UnicodeError as error:
            raise InputError(
                f"{path} is not {options.encoding.removesuffix('-sig')} text. Save it as UTF-8, "
                "or name its encoding, such as dataset.encoding=cp1252 or dataset.encoding=utf-16."
            ) from error
    return _content(table, options, seed, notes)


def _parse(path: Path, options: FileOptions) -> tuple[pd.DataFrame, list[str]]:
    with path.open(encoding=options.encoding) as file:
        for _ in range(options.skip_lines):
            file.readline()
        lines = file.readlines(_HEAD) + [file.readline() for _ in range(10)]
    separator = options.separator or find_separator(lines)
    head = split(lines, separator)
    if not any(map(any, head)):
        raise InputError(f"{path} holds no data")
    names, start, titles = find_layout(head, options.header)
    body = head[start:]
    decimal = {"point": ".", "comma": ","}.get(options.decimal or "") or find_decimal(
        [cell for row in body for cell in row], separator
    )
    width = max(map(len, [*body, names or []]))
    codes = {i: object for row in body for i, cell in enumerate(row) if CODE.fullmatch(cell)}
    with path.open(encoding=options.encoding) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # mixed columns are parsed below
        table = pd.read_csv(
            file,
            sep=r"\s+" if separator == " " else separator,
            decimal=decimal,
            names=range(width),
            skiprows=options.skip_lines + start,
            dtype=codes,
            skipinitialspace=True,
            skip_blank_lines=False,  # so that the index counts the file's rows
            keep_default_na=False,  # "NA" may be a label
            na_values=[""],
            low_memory=decimal == ".",
        )
    table.index += options.skip_lines + start + 1
    table = table.dropna(how="all")
    for column in table.select_dtypes(exclude="number"):
        table[column] = parse_numbers(table[column], decimal)
    blank = table.isna() | table.eq("")
    usual = len(names or []) or usual_width(body)
    if (long := ~blank.iloc[:, usual:].all(axis=1)).any():
        raise InputError(
            f"row {long.idxmax()} has {np.flatnonzero(~blank.loc[long.idxmax()])[-1] + 1} cells, "
            f"and the table has {usual} columns. Put quotes round a cell that holds {separator!r}."
        )
    table = table.loc[~blank.all(axis=1), ~blank.all(axis=0)]

    notes = [f"Skipped {titles} line(s) of text above the table."] if titles else []
    if names is None:
        notes.append("No header: call the columns column1, column2, ... in dataset.label.")
    given = dict(enumerate(names or []))
    if empty := [given.get(i) or f"column{i + 1}" for i in range(usual) if i not in table]:
        notes.append(f"Left out empty columns: {', '.join(empty)}.")
    if names and 0 in table and not given[0]:
        given[0] = "index"
    table.columns = unique_names([given.get(i) or f"column{i + 1}" for i in table])
    return table, notes


def read_parquet(path: Path, options: FileOptions, seed: int) -> Content:
    from pyarrow import ArrowException, parquet

    with reading(path, "Parquet", ArrowException), parquet.ParquetFile(path) as file:
        groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
        values = sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
        count = max(file.metadata.num_rows, 1)
        require_fits(count, values // count, "Save fewer rows or columns")
        table = file.read().to_pandas()
    index = table.index.to_frame(index=False)
    index.columns = [f"{name} (index)" if name else "index" for name in table.index.names]
    parts = [] if table.index.equals(pd.RangeIndex(len(table))) else [index]
    for name, column in table.reset_index(drop=True).items():
        if isinstance(next(iter(column.dropna()), None), np.ndarray):  # a vector in each cell
            vectors = [np.empty(0) if cell is None else cell for cell in column]
            parts.append(pd.DataFrame(vectors).add_prefix(f"{name}_"))
        elif column.dtype.kind == "O" and column.dtype != "category":
            parts.append(parse_numbers(column, ".").rename(name))
        else:
            parts.append(column)
    table = pd.concat(parts, axis=1) if parts else table
    table.columns = unique_names(table.columns)
    table.index = pd.RangeIndex(1, len(table) + 1)
    return _content(table, options, seed, [])


def _content(table: pd.DataFrame, options: FileOptions, seed: int, notes: list[str]) -> Content:
    rows = options.pick(len(table), table.shape[1], seed)
    first = table.iloc[:, 0]
    last = first.iloc[-1]
    if _SUMMARY.fullmatch(str(last)) and first.eq(last).sum() == 1:
        raise InputError(
            f"row {first.index[-1]} ({last}) looks like a summary, which would be mapped as a "
            "point. Delete that row, or rename it if it is data."
        )
    return Content(len(table), rows, table.iloc[rows], notes=notes)
