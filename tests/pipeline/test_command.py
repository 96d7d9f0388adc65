import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from energymap import catalog
from energymap.data.datasets.spiral import Spiral
from energymap.geometry.newton import Newton
from energymap.graph.landmarks import Landmarks
from energymap.pipeline.cli.command import main
from energymap.pipeline.config.request import GROUPS
from energymap.stages.energy_map import STAGES, run_experiment
from energymap.stages.fitted import FittedMap
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner


def coordinates(path):
    return pd.read_csv(path, float_precision="round_trip").filter(regex=r"^z\d").to_numpy()


def test_a_run_gives_the_plain_runner_s_map_and_needs_no_cache_afterwards(command):
    result = command()
    shutil.rmtree("outputs/cache")
    plan = Plan(route=Landmarks(anchors=4), refine=Newton(steps=2))
    expected = run_experiment(Spiral(n=80), plan, Runner())

    folder = result.run.folder
    assert result.code == 0
    assert result.out.endswith(f"Results: {folder}\n")
    np.testing.assert_array_equal(coordinates(folder / "embedding.csv"), expected.embedding)
    np.testing.assert_array_equal(FittedMap.load(folder / "model").embedding, expected.embedding)
    assert json.loads((folder / "metrics.json").read_text()) == expected.scores == result.run.scores
    assert (folder / "report.html").is_file()
    assert tuple(result.run.stages) == STAGES
    assert result.run.environment["packages"]["numpy"] == np.__version__


def test_help_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "energymap", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert not imported & {"torch", "numpy", "hydra", "wandb"}
    assert "isomap" in done.stdout


def test_the_spiral_preset_applies_only_when_no_data_are_chosen(command):
    def shown(*words):
        return yaml.safe_load(command.exactly("--cfg", "job", *words).out)

    assert shown() == shown("experiment=spiral")
    assert shown("seed=1")["model"] == shown()["model"]
    assert shown("dataset.path=a.csv") == shown("dataset=file", "dataset.path=a.csv")
    general = shown("dataset=usps")
    assert general["model"]["_target_"] == type(Plan().model).__name__
    assert general["embed"]["n_components"] == 2


def test_every_option_composes_to_what_the_catalog_creates():
    from energymap.pipeline.config.composer import compose, composer
    from energymap.pipeline.config.schemas import build

    options = {group: catalog.names(group) for group in ["dataset", *GROUPS]}
    options["model"].remove("module")  # it has no default network
    with composer():
        for turn in range(max(map(len, options.values()))):
            chosen = {group: names[turn % len(names)] for group, names in options.items()}
            words = [f"{group}={name}" for group, name in chosen.items()]
            config = compose(words)
            for group, name in chosen.items():
                assert build(config, group).__class__ is catalog.create(group, name).__class__
        defaults = compose([])
    for group in GROUPS:
        built, expected = build(defaults, group), getattr(Plan(), group)
        assert (type(built), vars(built)) == (type(expected), vars(expected))


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("model.bandwith=1", "bandwidth"),
        ("+model.bandwith=1", "bandwidth"),
        ("sead=1", "no setting sead"),
        ("n_components=3", "embed.n_components?"),
        ("model=kdee", "isomap"),
        ("model.bandwidth=wide", "wide"),
        ("model.bandwidth=-1", "positive"),
        ("seed=-1", "seed"),
        ("seed=0,1", "multirun"),
        ("stages=[training]", "calibrate"),
        ("force=[all,of]", "'of'"),
        ("trainer.devices=0", "trainer.devices"),
        ("trainer.num_nodes=2", "srun"),
        ("logger.mode=online", "logger.mode"),
        ("saved=nowhere", "nowhere"),
        ("cache=null", "cache"),
        ("points.csv", "KEY=VALUE"),
    ],
)
def test_a_mistake_gets_a_short_message_and_leaves_nothing(command, word, cause):
    result = command(word)
    assert result.code == 1
    assert cause in result.err
    assert "Traceback" not in result.err
    assert len(result.err) < 500
    assert not any(Path().iterdir())


def test_a_file_in_the_wrong_place_is_shown_its_setting(command, table):
    table()
    for word in ("points.csv", "dataset=points.csv"):
        assert "dataset.path=points.csv" in command.exactly(word).err
    assert "dataset.truth=[a,b]" in command(*table(), "dataset.truth=a").err


def test_the_columns_used_are_shown_before_the_work(command, table):
    assert "Features (3): a, b, c." in command(*table(), "stages=[load]").err


def test_a_missing_file_is_named_without_a_traceback(command):
    result = command("dataset=file", "dataset.path=absent.csv")
    assert (result.code, result.run.status) == (1, "failed")
    assert result.err.endswith("absent.csv does not exist\n")
    assert "Traceback" not in result.err


def test_a_path_need_not_be_quoted_for_hydra(command, table):
    assert command(*table("données (2).csv"), "stages=[load]").code == 0


def test_an_option_named_like_a_built_in_one_is_refused(command):
    Path("mine/model").mkdir(parents=True)
    Path("mine/model/kde.yaml").write_text("bandwidth: 3\n")
    assert "rename it" in command("--config-dir", "mine").err


def test_an_option_may_name_a_built_in_class_by_its_released_module(command):
    Path("mine/metric").mkdir(parents=True)
    Path("mine/metric/old.yaml").write_text(
        "defaults: [/schema@_here_: energymap.geometry.metric.Affine]\n"
    )

    def shown(name):
        return command.exactly("-cd", "mine", f"metric={name}", "-c", "job", "-p", "metric").out

    assert shown("old") == shown("affine")
    assert "_target_: Affine" in shown("old")


def test_a_run_overwrites_nothing_but_an_earlier_run_s_files(command):
    for name in ("config.yaml", "outliers.csv", "run.json"):
        (mine := Path(f"mine_{name}", name)).parent.mkdir()
        mine.write_text("precious")
        assert main(command.words(f"hydra.run.dir={mine.parent}")) == 1
        assert mine.read_text() == "precious"
        mine.unlink()

    command("hydra.run.dir=again")
    Path("again/notes.txt").write_text("precious")
    assert command("hydra.run.dir=again", "model=pca").code == 0
    assert not list(Path("again/model").iterdir())
    assert Path("again/notes.txt").exists()


def test_a_fault_in_a_figure_loses_no_embedding(command, monkeypatch):
    monkeypatch.setattr("energymap.report.figures.save", lambda *args: 1 / 0)
    result = command("model=pca")
    assert (result.code, result.run.status) == (1, "failed")
    assert len(coordinates(result.run.folder / "embedding.csv")) == 80


def test_a_run_repeats_from_its_folder_anywhere(command, table, monkeypatch):
    first = command(*table(), "seed=3", "model.bandwidth=0.3", "metric=affine")
    folder, embedding = first.run.folder.resolve(), first.embedding()
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    again = command.exactly("repeat", folder, "logger=none")
    assert again.computed == first.computed
    assert again.embedding() == embedding
    assert again.run.choices == first.run.choices

    table("../points.csv", seed=1)
    assert "data differ" in command.exactly("repeat", folder, "logger=none").err


def test_a_saved_model_replaces_training(command, table, tally):
    trained = command(*table(), "model=trial")
    reused = command(*table(), f"saved={trained.run.folder}", "cache=empty")
    assert len(tally("fit")) == 1
    assert reused.embedding() == trained.embedding()
    assert "3 columns" in command(f"saved={trained.run.folder}").err
    swapped = command(*table(), f"saved={trained.run.folder}", "dataset.features=[b,a,c]")
    assert "columns a, b, c" in swapped.err


def test_new_rows_are_placed_by_their_columns_names(command, table):
    folder = command(*table()).run.folder
    rows = pd.read_csv("points.csv")
    rows[["c", "a", "b"]].assign(weight=0.5)[:9].to_csv("new.csv", index=False)
    assert command.exactly("transform", folder, "new.csv", "-o", "placed.csv").code == 0
    np.testing.assert_allclose(coordinates("placed.csv"), coordinates(folder / "embedding.csv")[:9])
    assert "exists" in command.exactly("transform", folder, "new.csv", "-o", "new.csv").err


def test_a_model_taken_out_of_its_run_still_knows_its_columns(command, table):
    folder = command(*table()).run.folder
    shutil.copytree(folder / "model", "kept")
    pd.read_csv("points.csv")[["c", "a", "b"]].to_csv("new.csv", index=False)
    assert command.exactly("transform", "kept", "new.csv", "-o", "placed.csv").code == 0
    np.testing.assert_allclose(coordinates("placed.csv"), coordinates(folder / "embedding.csv"))
