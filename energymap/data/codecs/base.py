"""What a codec is, and what an option of the `encode` group must offer."""

from typing import Protocol

import numpy as np

from energymap.context import Context
from energymap.data.loading import dense
from energymap.neighbours.blocks import Rows, float_type


class Codec(Protocol):
    """A record that takes rows (n, F) to points (n, D) and back, each row by itself.

    It may also offer `residuals(rows, context)`, set `has_decoder` to False, and set
    `takes_sparse` to be given CSR rows as they are. Its settings may set that too.
    """

    def encode(self, rows: Rows, context: Context) -> np.ndarray: ...

    def decode(self, points: np.ndarray, context: Context) -> np.ndarray: ...

    def point_shape(self, row_shape: tuple[int, ...] | None) -> tuple[int, ...] | None:
        """(channels, height, width) of a point, if it is a grid."""


class Encoding(Protocol):
    """Settings that fit a codec to rows (n, F), which are images where `shape` is given."""

    def fit(self, rows: Rows, shape: tuple[int, ...] | None) -> Codec: ...


def readable(reader: Codec | Encoding, rows: Rows) -> Rows:
    """The rows, made dense unless the codec or its settings take sparse ones."""
    return rows if getattr(reader, "takes_sparse", False) else dense(rows)


def encode(codec: Codec, rows: Rows, context: Context) -> np.ndarray:
    """`codec.encode` for rows that may be sparse, whatever the codec."""
    return codec.encode(readable(codec, rows), context)


def residuals(codec: Codec, rows: Rows, context: Context) -> np.ndarray:
    """(n,) the length of what encoding loses, in the points' units: 0 if nothing, or unknown."""
    if hasattr(codec, "residuals"):
        return codec.residuals(readable(codec, rows), context)
    return np.zeros(rows.shape[0], float_type(rows))


def has_decoder(codec: Codec) -> bool:
    """False where points cannot be turned back into rows, so that `decode` raises InputError."""
    return getattr(codec, "has_decoder", True)
