"""Comparisons of real sweeps, after the things that happen to sweeps."""

import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest

SWEEP = "hydra.sweep.dir=sweep"


@pytest.fixture
def compared(command):
    def compare(*words):
        result = command.exactly("compare", ".", *words)
        assert result.code == 0, result.err
        return result.out, pd.read_csv("comparison.csv", keep_default_na=False)

    return compare


@pytest.mark.parametrize("subset", ["null", "40"])
def test_a_changed_file_gets_a_row_for_each_content(command, table, compared, subset):
    words = "-m", "model=pca", "stages=[evaluate]", f"dataset.subset={subset}"
    old = command(*words, *table(seed=0), "seed=0,1")
    new = command(*words, *table(seed=1), "seed=0,1,2")
    rows = compared()[1]
    assert list(rows["n"]) == [2, 3]
    means = [pd.Series(run.scores["continuity"] for run in s.runs).mean() for s in (old, new)]
    assert list(rows["continuity mean"]) == pytest.approx(means)


def test_a_finished_sweep_that_fails_when_run_again_shows_the_failure(command, table, compared):
    words = "-m", "model=pca", "seed=0,1", *table(), SWEEP
    assert command(*words).code == 0
    Path("points.csv").unlink()
    again = command(*words)
    printed, rows = compared()
    assert list(rows["n"]) == [0]
    assert f"seed 1 failed: {again.runs[1].error}" in printed
    assert "points.csv" in rows["missing"][0]


@pytest.mark.slow
def test_a_killed_sweep_names_the_jobs_that_never_started(command, compared):
    words = "-m", "model=trial,pca", "seed=0,1,2", "stages=[evaluate]", SWEEP
    assert command.apart(*words, DIE_AT="fit 3", DIE_OF="SIGKILL").code == -signal.SIGKILL
    rows = compared()[1].set_index("model")
    assert rows["n"].to_dict() == {"trial": 2, "pca": 0}
    assert rows["missing"]["trial"].startswith("seed 2 unfinished")
    assert rows["missing"]["pca"] == "seed 0 not started, seed 1 not started, seed 2 not started"
    assert command(*words).code == 0
    assert list(compared()[1]["missing"]) == ["", ""]


def test_widths_are_not_ranked_together_and_each_method_s_k_is_shown(command, compared):
    command("model=isomap", "model.n_neighbors=10", "stages=[evaluate]")
    command("model=lle", "model.n_neighbors=30", "stages=[evaluate]")
    command("model=dual_ae", "model.epochs=1", "stages=[evaluate]")
    Path("empty").mkdir()
    Path("empty/run.json").touch()
    printed, rows = compared("--scores", "continuity, trustworthiness")
    assert list(rows["columns"]) == [2, 2, 32]
    narrow, wide = printed.split("spiral, 32 columns")
    assert "n_neighbors=10" in narrow
    assert "n_neighbors=30" in narrow
    assert "*" in narrow
    assert "*" not in wide.split("\n\n")[0]
    assert "empty/run.json" in printed


def test_an_autoencoder_honours_the_width_or_refuses_it(command):
    words = "embed.n_components=2", "stages=[evaluate]", "model.epochs=1"
    assert command("-m", "model=dual_ae,ae", *words).runs[0].scores["code_columns"] == 2
    assert command("model=ae", *words).run.scores["code_columns"] == 2
    for mistake in (["embed.n_components=3"], ["embed.n_components=2", "model.code_size=4"]):
        refused = command("model=dual_ae", *mistake)
        assert (refused.code, refused.runs) == (1, [])
        assert "model.code_size" in refused.err


@pytest.mark.parametrize(
    "words",
    [
        ("-m", "model=pca", "embed=mds,neighbour"),
        ("-m", "model=pca,lle", "graph.n_neighbors=5,10"),
        ("model=pca", "embed=neighbour"),
        ("model=raw", "embed.n_components=1"),
        ("model=dual_ae", "encode.dimensions=3"),
    ],
    ids=" ".join,
)
def test_a_setting_that_no_job_reads_is_refused(command, words):
    refused = command(*words)
    assert (refused.code, refused.runs) == (1, [])
    assert f"{words[-1]} has no effect" in refused.err


def test_a_setting_that_some_jobs_read_runs_and_counts_the_others_once(command, compared):
    assert command("-m", "model=trial,pca", "embed=mds,stress", "stages=[evaluate]").code == 0
    rows = compared()[1]
    assert rows[["model", "embed"]].to_numpy().tolist() == [
        ["trial", "mds"],
        ["trial", "stress"],
        ["pca", ""],
    ]


def test_a_setting_holds_for_each_swept_option_or_names_the_one_that_lacks_it(command):
    both = command("-m", "model=isomap,lle", "model.n_neighbors=8", "stages=[encode]")
    assert [run.settings["model"]["n_neighbors"] for run in both.runs] == [8, 8]
    assert [run.name for run in both.runs] == ["model=isomap", "model=lle"]
    refused = command("-m", "model=isomap,pca", "model.n_neighbors=8")
    assert "no setting of model=pca" in refused.err


def test_a_run_of_the_first_release_stands_beside_today_s_on_the_same_data(command, compared):
    shutil.copytree(Path(__file__).parent / "released", ".", dirs_exist_ok=True)
    command(
        "dataset=file",
        "dataset.path=points.csv",
        "dataset.label=side",
        "dataset.scale=none",
        "model=pca",
    )
    printed, rows = compared()
    assert list(rows["model"]) == ["kde", "pca"]
    assert not [column for column in rows if "_target_" in column or column.startswith("data")]
    assert "*" in printed  # ranked together
    assert Path("comparison.html").read_text().count("<img") == 2
