import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from energymap.context import Context
from energymap.data.codecs.base import residuals
from energymap.data.codecs.encoding import encode_distinct
from energymap.data.codecs.identity import Identity
from energymap.data.codecs.pca import Pca
from energymap.data.codecs.rows import DISTANCES
from energymap.data.dataset import Dataset
from energymap.errors import InputError
from energymap.evaluation.scores import Scoring
from energymap.neighbours.distinct import distinct_rows

CONTEXT = Context()


def counts(width=120):
    """Sparse rows of six topics, among them an empty row and a constant one."""
    rng = np.random.default_rng(0)
    topics = 4 * rng.random((6, width)) * (rng.random((6, width)) < 0.3)
    rows = rng.poisson(topics[rng.integers(6, size=300)]).astype(float)
    rows[0], rows[1] = 0, 0.1
    return rows


def encoded(encoding, rows):
    codec, points, point_of = encode_distinct(encoding, rows, None, CONTEXT)
    return codec, points[point_of]


def test_points_and_residuals_are_those_of_exact_pca():
    rows = counts()
    codec, points = encoded(Pca(5), rows)
    exact = PCA(5, svd_solver="full").fit(rows)
    np.testing.assert_allclose(abs(points), abs(exact.transform(rows)), atol=1e-2)
    lost = np.linalg.norm(rows - codec.decode(points, CONTEXT), axis=1)
    np.testing.assert_allclose(residuals(codec, rows, CONTEXT), lost)
    assert not residuals(Identity(), rows, CONTEXT).any()


@pytest.mark.parametrize("distance", ["cosine", "correlation"])
@pytest.mark.parametrize("dimensions", [40, 200])
def test_points_are_as_far_apart_as_scipy_says(distance, dimensions):
    rows = counts()[2:40]
    points = encoded(Pca(dimensions, distance), rows)[1]
    np.testing.assert_allclose(pdist(points) ** 2 / 2, pdist(rows, distance), atol=1e-9)


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("width", [8, 120])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
def test_sparse_rows_give_what_dense_ones_do(distance, width, kind):
    rows = counts(width)
    codec, points = encoded(Pca(10, distance), rows)
    other, same = encoded(Pca(10, distance), kind(rows))
    np.testing.assert_allclose(same, points, atol=1e-7)
    np.testing.assert_allclose(codec.encode(kind(rows), CONTEXT), points, atol=1e-7)
    lost = residuals(codec, rows, CONTEXT)
    np.testing.assert_allclose(residuals(other, kind(rows), CONTEXT), lost, atol=1e-6)
    scores = [
        Scoring(distance=distance).score(Dataset(x), points[:, :2], 0) for x in (rows, kind(rows))
    ]
    assert scores[1] == pytest.approx(scores[0], abs=5e-3)  # copies tie


@pytest.mark.parametrize("distance", DISTANCES)
def test_sparse_rows_are_never_made_dense_or_changed(distance):
    rows = sparse.random_array((2000, 20_000), density=0.002, format="csr", dtype="f4", rng=0)
    stored = rows.copy()
    tracemalloc.start()
    codec, points = encoded(Pca(5, distance), rows)
    residuals(codec, rows, CONTEXT)
    Scoring(distance=distance, sample=500).score(Dataset(rows), points, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # dense, they take 160 MB
    assert points.dtype == np.float32
    assert (rows != stored).nnz == 0


def test_identity_refuses_to_make_a_huge_matrix_dense():
    with pytest.raises(InputError, match="needs dense rows"):
        encoded(Identity(), sparse.eye_array(30_000, format="csr"))


@pytest.mark.parametrize("encoding", [Identity(), Pca(), Pca(5), Pca(distance="correlation")])
@pytest.mark.parametrize(("given", "kept"), [("f4", "f4"), ("f8", "f8"), ("u1", "f8")])
def test_single_precision_is_kept_and_the_rows_are_left_alone(encoding, given, kept):
    rows = counts(20).astype(given)
    codec, points = encoded(encoding, rows)
    assert points.dtype == codec.decode(points, CONTEXT).dtype == kept
    np.testing.assert_array_equal(rows, counts(20).astype(given))


@pytest.mark.parametrize("width", [3, 200])
@pytest.mark.parametrize(("unit", "offset"), [(1, 1e5), (1e25, 0), (1e-25, 0)])
def test_single_precision_survives_any_unit_and_offset(width, unit, offset):
    rng = np.random.default_rng(0)
    rows = rng.integers(-9, 9, (200, 3)) @ rng.integers(-9, 9, (3, width)) * unit + offset
    points = encoded(Pca(), rows.astype("f4"))[1]
    assert points.dtype == np.float32
    assert np.abs(points).max() < 3 * points.astype(float).std(axis=0).max() * 2
    np.testing.assert_allclose(pdist(points) / unit, pdist(rows) / unit, atol=1e-2)


def test_a_huge_column_does_not_hide_the_other_axes_in_single_precision():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(500, 100)) * np.r_[1e5, 10, np.ones(98)]
    points = encoded(Pca(2), rows.astype("f4"))[1]
    assert abs(np.corrcoef(points[:, 1], rows[:, 1])[0, 1]) > 0.99


def test_a_shuffle_changes_no_point():
    rows = np.random.default_rng(0).normal(size=(3000, 200)).astype("f4")
    order = np.random.default_rng(1).permutation(3000)
    np.testing.assert_array_equal(encoded(Pca(), rows[order])[1], encoded(Pca(), rows)[1][order])


@pytest.mark.parametrize("kind", [np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("huge", [0, 1e30])
def test_copies_are_found_even_where_rounding_hides_the_other_columns(kind, huge):
    rows = np.random.default_rng(0).integers(3, size=(200, 4)).astype(float)
    rows[:, 0] *= huge
    first, copy_of = distinct_rows(kind(rows))
    assert sorted(first) == sorted(np.unique(rows, axis=0, return_index=True)[1])
    np.testing.assert_array_equal(rows[first][copy_of], rows)


def test_equal_sparse_rows_are_copies_however_they_are_stored():
    data, columns = [0.1, 0.2, 0.7, 0.7, 0.0, 0.2, 0.05, 0.05], [0, 1, 2, 2, 3, 1, 0, 0]
    rows = sparse.csr_array((data, columns, [0, 3, 8]), shape=(2, 4))
    assert distinct_rows(rows)[1].tolist() == [0, 0]


class FirstColumns:
    """A user's codec, which knows nothing of sparse rows."""

    def fit(self, rows, shape):
        assert isinstance(rows, np.ndarray)
        return self

    def encode(self, rows, context):
        return rows[:, :9]


def test_a_users_codec_is_given_dense_rows_and_has_no_residuals():
    codec, points = encoded(FirstColumns(), sparse.csr_array(counts()))
    np.testing.assert_array_equal(points, counts()[:, :9])
    assert residuals(codec, sparse.csr_array(counts()), CONTEXT).tolist() == [0] * 300
