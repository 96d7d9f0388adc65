"""NumPy's file format, read by its header first and then only in the rows that are wanted."""

from math import prod
from typing import IO, NamedTuple
from zipfile import ZipFile

import numpy as np

_CHUNK = 1 << 24  # bytes


class Header(NamedTuple):
    shape: tuple[int, ...]
    column_major: bool
    dtype: np.dtype

    @property
    def width(self) -> int:
        return prod(self.shape[1:])


def read_header(stream: IO[bytes]) -> Header:
    if np.lib.format.read_magic(stream) == (1, 0):
        return Header(*np.lib.format.read_array_header_1_0(stream))
    return Header(*np.lib.format.read_array_header_2_0(stream))


def read_rows(stream: IO[bytes], header: Header, rows: np.ndarray) -> np.ndarray:
    """The given rows, in rising order, of the array whose header was just read."""
    if header.dtype.hasobject:
        raise ValueError(
            "it holds pickled objects, which are never opened. Save it with .astype(float) or str"
        )
    if header.column_major:
        whole = np.frombuffer(stream.read(), header.dtype)
        return whole.reshape(header.shape, order="F")[rows]
    kept = np.empty((len(rows), *header.shape[1:]), header.dtype)
    row_bytes = max(1, header.width * header.dtype.itemsize)
    step = max(1, _CHUNK // row_bytes)
    for start in range(0, rows.max(initial=-1) + 1, step):
        count = min(step, header.shape[0] - start)
        data = stream.read(count * row_bytes)
        if len(data) < count * row_bytes:
            raise EOFError("it is cut short")
        chunk = np.frombuffer(data, header.dtype).reshape(count, *header.shape[1:])
        first, last = np.searchsorted(rows, [start, start + count])
        kept[first:last] = chunk[rows[first:last] - start]
    return kept


def read_array(archive: ZipFile, name: str) -> np.ndarray:
    """One whole array of an .npz file."""
    with archive.open(f"{name}.npy") as stream:
        header = read_header(stream)
        return read_rows(stream, header, np.arange(header.shape[0]))
