"""What a codec is, and what an option of the `encode` group must offer."""

from typing import Protocol

import numpy as np

from energymap.context import Context


class Codec(Protocol):
    """A record that takes rows (n, F) to points (n, D) and back, each row by itself."""

    def encode(self, rows: np.ndarray, context: Context) -> np.ndarray: ...

    def decode(self, points: np.ndarray, context: Context) -> np.ndarray: ...

    def point_shape(self, row_shape: tuple[int, ...] | None) -> tuple[int, ...] | None:
        """(channels, height, width) of a point, if it is a grid."""


class Encoding(Protocol):
    """Settings that fit a codec to rows (n, F), which are images where `shape` is given."""

    def fit(self, rows: np.ndarray, shape: tuple[int, ...] | None) -> Codec: ...
