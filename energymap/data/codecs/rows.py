"""Rows scaled and centred, without making sparse ones dense."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, issparse

from energymap.neighbours.blocks import Rows, float_type

DISTANCES = ("euclidean", "cosine", "correlation")


@dataclass
class SparseRows:
    """The rows `values - offsets[:, None]`, which are never formed.

    Products are in double precision, because centring is subtracted only after them.
    """

    values: csr_array  # (n, F), float64
    offsets: np.ndarray  # (n,)

    @classmethod
    def of(cls, rows: Rows) -> "SparseRows":
        values = csr_array(rows, dtype=np.float64, copy=True)
        values.sum_duplicates()
        return cls(values, np.zeros(rows.shape[0]))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def times(self, matrix: np.ndarray) -> np.ndarray:
        """rows @ matrix, for a matrix (F, k)."""
        return self.values @ matrix - np.outer(self.offsets, matrix.sum(axis=0))

    def transposed_times(self, matrix: np.ndarray) -> np.ndarray:
        """rows.T @ matrix, for a matrix (n, k)."""
        return self.values.T @ matrix - self.offsets @ matrix

    def squares(self) -> np.ndarray:
        """(n,) each row's squared length."""
        values, counts = self.values, np.diff(self.values.indptr)
        stored = np.square(values.data - np.repeat(self.offsets, counts))
        sums = csr_array((stored, values.indices, values.indptr), self.shape).sum(axis=1)
        return sums + (self.shape[1] - counts) * self.offsets**2

    def gram(self) -> np.ndarray:
        """(n, n) rows @ rows.T."""
        gram = (self.values @ self.values.T).toarray()
        if self.offsets.any():
            gram -= np.outer(self.values.sum(axis=1), self.offsets)
            gram -= np.outer(self.offsets, self.times(np.ones((self.shape[1], 1))))
        return gram

    def toarray(self) -> np.ndarray:
        return self.values.toarray() - self.offsets[:, None]


def compared_rows(rows: Rows, distance: str) -> np.ndarray | SparseRows:
    """Rows whose Euclidean distances rank as `distance` does between those given.

    For cosine they have unit length. For correlation each is first centred on its own mean.
    A row without a direction becomes zero.
    """
    if issparse(rows):
        return _compared_sparse(SparseRows.of(rows), distance)
    if distance == "euclidean":
        return rows
    unit = rows.astype(np.float64)
    if distance == "correlation":
        unit -= rows[:, :1]  # so that a constant row becomes exactly zero
        unit -= unit.mean(axis=1, keepdims=True)
    unit *= _inverse_lengths(np.einsum("ij,ij->i", unit, unit))[:, None]
    return unit.astype(float_type(rows), copy=False)


def _compared_sparse(rows: SparseRows, distance: str) -> SparseRows:
    if distance == "euclidean":
        return rows
    if distance == "correlation":
        rows.offsets = rows.values.sum(axis=1) / rows.shape[1]
    squares = rows.squares()
    # The mean of a constant row is rounded, and what that leaves is no direction.
    squares[squares <= 1e-24 * rows.shape[1] * rows.offsets**2] = 0
    scales = _inverse_lengths(squares)
    rows.values.data *= np.repeat(scales, np.diff(rows.values.indptr))
    return SparseRows(rows.values, rows.offsets * scales)


def _inverse_lengths(squares: np.ndarray) -> np.ndarray:
    return np.divide(1, np.sqrt(squares), out=np.zeros_like(squares), where=squares > 0)
