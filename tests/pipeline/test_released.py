"""A run's folder that commit 13f5606 wrote, less its pictures. It is never rewritten."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from energymap.stages.fitted import FittedMap


@pytest.fixture(autouse=True)
def released(command):
    shutil.copytree(Path(__file__).parent / "released", ".", dirs_exist_ok=True)


def coordinates(path):
    return pd.read_csv(path)[["z1", "z2"]].to_numpy()


def test_transform_puts_its_rows_where_they_were(command):
    assert command.exactly("transform", "run", "points.csv", "-o", "placed.csv").code == 0
    np.testing.assert_allclose(coordinates("placed.csv"), coordinates("run/embedding.csv"))


def test_saved_takes_its_energy_and_leaves_the_columns_unscaled(command):
    result = command("dataset=file", "dataset.path=points.csv", "dataset.label=side", "saved=run")
    assert result.code == 0, result.err
    old, new = (FittedMap.load(folder / "model") for folder in (Path("run"), result.run.folder))
    np.testing.assert_array_equal(new.graph.points, old.graph.points)
    assert type(new.energy) is type(old.energy)


def test_repeat_reads_the_same_rows_and_says_that_the_method_has_changed(command):
    result = command.exactly("repeat", "run", "logger=none")
    assert result.code == 0, result.err
    assert "method has changed" in result.err
    assert "bit for bit" not in result.err
    assert (result.run.choices["model"], result.run.choices["graph"]) == ("kde", "multiscale")
    assert (result.run.settings["seed"], result.run.settings["route"]["anchors"]) == (3, 4)
    old, new = (FittedMap.load(folder / "model") for folder in (Path("run"), result.run.folder))
    np.testing.assert_array_equal(new.graph.points, old.graph.points)


def test_compare_puts_it_beside_a_new_run_on_the_same_data(command):
    new = command.exactly("repeat", "run", "model=pca", "logger=none").run
    assert command.exactly("compare", "run", new.folder).code == 0
    table = pd.read_csv("run/comparison.csv")
    expected = sorted([0.9939325842696629, new.scores["trustworthiness"]])
    assert sorted(table["trustworthiness mean"]) == pytest.approx(expected)
    assert not [name for name in table if name == "data" or "_target_" in name]


def test_repeat_says_when_the_rows_are_not_the_recorded_ones(command):
    Path("points.csv").write_text(Path("points.csv").read_text().replace("left", "right", 1))
    assert "bit for bit" in command.exactly("repeat", "run", "logger=none", "stages=[load]").err
