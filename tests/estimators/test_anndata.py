import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from scipy.stats import spearmanr
from sklearn.decomposition import PCA

from energymap import annotate
from energymap.errors import InputError

TIME = np.linspace(0, 1, 300)


def cells(counts=False):
    """One gene rises, one falls and one does both, among 60 that only vary by chance."""
    rates = np.full((300, 63), 5.0)
    rates[:, :3] += 200 * np.c_[TIME**2, (1 - TIME) ** 2, np.exp(-(((TIME - 0.5) / 0.2) ** 2))]
    values = np.random.default_rng(0).poisson(10 * rates)
    genes = pd.DataFrame(index=["up", "down", "pulse", *(f"g{i}" for i in range(60))])
    names = pd.DataFrame(index=[f"cell{i}" for i in range(300)])
    adata = anndata.AnnData(csr_matrix(values) if counts else np.log1p(values), names, genes)
    if not counts:
        adata.obsm["X_pca"] = PCA(10, random_state=0).fit_transform(adata.X)
    return adata


@pytest.mark.parametrize("counts", [False, True])
def test_cells_get_a_map_a_pseudotime_and_their_changing_genes(tmp_path, counts):
    adata = cells(counts)
    before = adata.X.copy()
    model = annotate(adata, root="cell0")
    assert (before != adata.X).sum() == 0
    adata.write_h5ad(tmp_path / "cells.h5ad")
    stored = anndata.read_h5ad(tmp_path / "cells.h5ad")
    assert stored.obsm["X_energymap"].shape == (300, 2)
    assert stored.obs["energymap_outlier"].notna().all()
    assert stored.uns["energymap"]["params"]["use_rep"] == ("X" if counts else "X_pca")
    pseudotime = stored.obs["energymap_pseudotime"]
    assert (pseudotime["cell0"], pseudotime.max()) == (0, 1)
    assert spearmanr(pseudotime, TIME)[0] > 0.98

    rows = adata.X if counts else adata.obsm["X_pca"]
    genes = model.changes_along(model.geodesic(rows[0], rows[-1]))
    assert set(genes.index[:3]) == {"up", "down", "pulse"}
    assert genes.loc["down", "change"] < -2 < 2 < genes.loc["up", "change"]
    assert genes.loc["pulse", "peak"] == pytest.approx(0.5, abs=0.15)


def test_it_follows_scanpys_conventions():
    adata = cells()
    adata.uns["iroot"] = np.int64(299)
    copy = annotate(adata, key_added="three", copy=True, n_components=3)
    assert list(adata.obsm) == ["X_pca"]
    assert copy.obsm["X_three"].shape == (300, 3)
    assert copy.obs["three_pseudotime"].idxmin() == "cell299"
    del copy.uns["iroot"]
    annotate(copy, key_added="three")
    assert "three_pseudotime" not in copy.obs


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [({"root": "x"}, "0 are called"), ({"root": 300}, "0 to 299"), ({"use_rep": "X_u"}, "X_pca")],
)
def test_a_mistake_is_named_and_changes_nothing(mistake, cause):
    adata = cells()
    with pytest.raises(InputError, match=cause):
        annotate(adata, **mistake)
    assert list(adata.obsm) == ["X_pca"]
    assert adata.obs.columns.empty
