import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn import decomposition
from sklearn.manifold import Isomap as Reference
from sklearn.manifold import trustworthiness
from sklearn.preprocessing import normalize

from energymap import catalog
from energymap.data.codecs.pca import Pca
from energymap.data.dataset import Dataset
from energymap.errors import InputError
from energymap.evaluation.baselines import PCA, PHATE, TSNE, Isomap
from energymap.evaluation.probes import Probes
from energymap.stages import baseline
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner


def sheet(n=120):
    u, v = np.random.default_rng(0).uniform(-1, 1, (2, n))
    return np.stack([u, v, 0.3 * u * u], axis=1)


@pytest.mark.parametrize("name", ["pca", "isomap", "lle", "tsne", "phate"])
def test_each_keeps_a_sheet_s_neighbourhoods(name):
    assert trustworthiness(sheet(), catalog.create("model", name).embed(sheet(), 2, 0)) > 0.85


def test_pacmap_keeps_neighbourhoods_and_places_unseen_rows_beside_their_like():
    rows = sheet(240)
    mapped = catalog.create("model", "pacmap").embed(rows[:200], 2, 0, rows[200:])
    assert trustworthiness(rows, mapped) > 0.9


@pytest.mark.parametrize("name", ["umap", "phate", "pacmap"])
def test_a_peer_s_package_is_optional(name, monkeypatch):
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match=f"pip install {name}"):
        catalog.create("model", name)


def test_both_protocols_encode_alike_and_probes_fit_the_training_rows_alone():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(90, 6)) * np.arange(6, 0, -1)
    split = rng.permutation(np.array(["train"] * 60 + ["test"] * 30, dtype=object))
    columns = {"label": np.arange(90) % 3, "split": split}

    class Source:
        def load(self, seed):
            return Dataset(rows, columns, label="label")

    directions = normalize(rows)
    plan = Plan(model=PCA(), encode=Pca(distance="cosine"))
    for scoring, seen in ((plan.evaluate, slice(None)), (Probes(), split == "train")):
        outcome = baseline.run_experiment(Source(), replace(plan, evaluate=scoring), Runner())
        expected = decomposition.PCA(2).fit(directions[seen]).transform(directions)
        np.testing.assert_allclose(abs(outcome.embedding), abs(expected), atol=1e-6)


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
    with pytest.raises(InputError, match="cannot place unseen rows"):
        PHATE().embed(sheet(), 2, 0, sheet(5))
