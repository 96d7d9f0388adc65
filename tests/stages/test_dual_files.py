"""Splits and labels as people write them, from the file to the scores."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from sklearn.datasets import make_blobs

from energymap import DualAutoencoder
from energymap.data.readers.file import File
from energymap.errors import InputError
from energymap.evaluation.probes import Probes
from energymap.stages import dual
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner
from energymap.training.autoencoder.options import Autoencoder, FineTuning

POINTS, KINDS = make_blobs(120, 4, random_state=0)
TABLE = pd.DataFrame(POINTS, columns=list("abcd")).assign(kind=KINDS)
SPLIT = ["train"] * 80 + ["test"] * 40
MODEL = Autoencoder(10, hidden=[16], code_size=2, finetune=FineTuning(20))


@pytest.fixture
def run(tmp_path):
    def run(table, label="kind", **plan):
        table.to_csv(tmp_path / "rows.csv", index=False)
        source = File(str(tmp_path / "rows.csv"), label=label)
        return dual.run_experiment(source, Plan(MODEL, **plan), Runner())

    return run


@pytest.mark.parametrize(
    "column",
    [
        {"Split": ["Train", "training "] * 40 + ["TEST"] * 40},
        {"SPLIT": ["train"] * 80 + ["Valid"] * 40},
    ],
)
def test_any_spelling_of_the_split_gives_the_same_run(run, column):
    clean, typed = run(TABLE.assign(split=SPLIT)), run(TABLE.assign(**column))
    assert_array_equal(typed.embedding, clean.embedding)
    assert typed.scores == clean.scores


@pytest.mark.parametrize(("rows", "count"), [("test", 30), ("validation", 10)])
def test_validation_rows_are_neither_trained_nor_tested_on(run, rows, count):
    table = TABLE.assign(split=SPLIT[:80] + ["val"] * 10 + SPLIT[90:])
    outcome = run(table, evaluate=Probes(rows=rows))
    assert f"Trained on 80 rows. Classifiers met {count} others." in outcome.notes


@pytest.mark.parametrize(
    "kind",
    [POINTS[:, 0] + 0.5, np.where(np.arange(120) < 80, KINDS, np.nan), None],
    ids=["measurements", "no test row has a class", "no label"],
)
def test_the_split_holds_without_a_classifier(run, kind):
    table = TABLE.assign(kind=kind, split=SPLIT).dropna(axis=1, how="all")
    outcome = run(table, label=None if kind is None else "kind")
    assert list(outcome.trained_on) == list(range(80))
    assert outcome.autoencoder.scaling.centre == pytest.approx(POINTS[:80].mean(axis=0))
    assert "probe_accuracy" not in outcome.scores


@pytest.mark.parametrize("stray", ["tset", ""])
def test_a_row_of_no_part_is_named(run, stray):
    with pytest.raises(InputError, match=f"column split holds '{stray}'"):
        run(TABLE.assign(split=[stray, *SPLIT[1:]]))


def test_rows_without_a_class_train_the_code_and_no_classifier(run):
    gaps = run(TABLE.assign(kind=TABLE["kind"].mask(TABLE.index % 2 == 0), split=SPLIT))
    assert "Trained on 80 rows. Classifiers met 20 others." in gaps.notes
    assert_array_equal(gaps.embedding, run(TABLE.assign(split=SPLIT)).embedding)
    for score in ("knn_accuracy", "probe_accuracy", "finetuned_accuracy"):
        assert gaps.scores[score] >= 0.95


def test_a_measurement_with_a_gap_does_not_become_classes(run):
    assert "knn_accuracy" not in run(TABLE.assign(kind=[None, *POINTS[1:, 0]])).scores


def test_a_runs_model_prepares_a_raw_table_by_name(run, tmp_path):
    table = TABLE.assign(a=[np.nan, *1000 * POINTS[1:, 0]], site=["north", "south"] * 60)
    outcome = run(table)
    outcome.autoencoder.save(tmp_path)
    model = DualAutoencoder.load(tmp_path)
    assert model.transform(table.iloc[:, ::-1]) == pytest.approx(outcome.embedding)
    with pytest.raises(ValueError, match="these rows lack site"):
        model.transform(TABLE)


@pytest.mark.parametrize("split", ["official", "random"])
def test_columns_are_scaled_by_the_training_rows_alone(run, split):
    table = TABLE.assign(a=1000 * POINTS[:, 0], split=SPLIT)
    outcome = run(table, evaluate=Probes(split=split))
    seen = outcome.dataset.features[outcome.trained_on, 0]
    assert (seen.mean(), seen.std()) == pytest.approx((0, 1))


def test_folders_called_train_and_test_are_the_split(tmp_path):
    for name in ("Test/cat/1", "Test/dog/1", "train/cat/1", "train/cat/2", "train/dog/1"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (2, 2)).save(tmp_path / f"{name}.png")
    dataset = File(str(tmp_path)).load(0)
    assert list(dataset.columns[dataset.label]) == ["cat", "dog", "cat", "cat", "dog"]
    assert list(Probes().divide(dataset, 0).test) == [0, 1]
