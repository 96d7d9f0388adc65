import sys

import numpy as np
import pytest
from sklearn.manifold import Isomap as Reference
from sklearn.manifold import trustworthiness

from energymap import catalog
from energymap.data.dataset import Dataset
from energymap.errors import InputError
from energymap.evaluation.baselines import TSNE, UMAP, Isomap
from energymap.stages import baseline
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner


def sheet(n=120):
    u, v = np.random.default_rng(0).uniform(-1, 1, (2, n))
    return np.stack([u, v, 0.3 * u * u], axis=1)


@pytest.mark.parametrize("name", ["pca", "isomap", "lle", "tsne"])
def test_each_keeps_a_sheet_s_neighbourhoods(name):
    assert trustworthiness(sheet(), catalog.create("model", name).embed(sheet(), 2, 0)) > 0.85


def test_umap_is_optional(monkeypatch):
    monkeypatch.setitem(sys.modules, "umap", None)
    with pytest.raises(InputError, match="pip install umap-learn"):
        UMAP()


def test_the_sequence_keeps_the_rows_order_and_their_copies():
    rows = sheet()

    class Source:
        def load(self, seed):
            return Dataset(np.concatenate([rows, rows[:3]]))

    outcome = baseline.run_experiment(Source(), Plan(model=Isomap(8)), Runner())
    expected = Reference(n_neighbors=8).fit_transform(rows)
    np.testing.assert_allclose(abs(outcome.embedding[:-3]), abs(expected), atol=1e-8)
    np.testing.assert_array_equal(outcome.embedding[-3:], outcome.embedding[:3])
    assert outcome.scores["trustworthiness"] > 0.95


def test_what_cannot_work_is_refused_with_its_cause():
    with pytest.raises(InputError, match="perplexity"):
        TSNE().embed(sheet(10), 2, 0)
    with pytest.raises(InputError, match="27,000 rows"):
        Isomap().embed(sheet(27_000), 2, 0)
