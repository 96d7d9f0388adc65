import signal
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import yaml
from joblib import cpu_count

from energymap.report.compare.runs import find_runs


def test_a_sweep_over_later_stages_trains_once_and_repeats_from_the_cache(command, tally):
    words = "-m", "model=trial", "metric=barrier,affine", "embed.n_components=1,2"
    first = command(*words)
    assert first.code == 0
    assert len(tally("fit")) == 1
    assert first.runs[3].name == "metric=affine embed.n_components=2"
    assert command(*words).computed == [[]] * 4


@pytest.mark.slow
def test_a_seed_gives_one_result_alone_in_a_sweep_and_under_joblib(command, tally, monkeypatch):
    alone = command("model=trial", "cache=a").embedding()
    swept = command("-m", "model=trial", "seed=2,1,0", "cache=b")
    assert swept.embedding(2) == alone != swept.embedding(1)

    # Both jobs need the same energy, and the pause makes them meet at it.
    Path("fit.tally").unlink()
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    launcher = "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"
    parallel = command.apart(
        "-m", "model=trial", "model.pause=2", "embed.n_components=2,1", *launcher
    )
    assert parallel.code == 0
    ((_, threads),) = tally("fit")
    assert int(threads) <= max(1, cpu_count() // 2)
    maps = [pd.read_csv(run.folder / "embedding.csv") for run in (parallel.runs[0], swept.runs[2])]
    pd.testing.assert_frame_equal(*maps, rtol=1e-6)


def test_two_methods_and_three_seeds_with_one_failure(command, monkeypatch):
    monkeypatch.setenv("FAULTY_SEED", "1")
    sweep = command("-m", "model=trial,pca", "seed=0,1,2")
    assert sweep.code == 1

    compared = command.exactly("compare", "outputs")
    table = pd.read_csv("outputs/comparison.csv", keep_default_na=False)
    assert table[["model", "n"]].to_dict("list") == {"model": ["trial", "pca"], "n": [2, 3]}
    scores = pd.Series([run.scores["unexplained"] for run in sweep.runs[3:]])
    assert float(table["unexplained mean"].iloc[-1]) == pytest.approx(scores.mean())
    assert float(table["unexplained std"].iloc[-1]) == pytest.approx(scores.std())
    assert "seed 1 failed" in compared.out
    assert Path("outputs/comparison.html").read_text().count("<img") == 5


@pytest.mark.slow
def test_killed_in_job_three_of_five_then_the_same_command(command, tally):
    words = "-m", "model=trial", "seed=0,1,2,3,4", "stages=[train]"
    killed = command.apart(*words, DIE_AT="fit 3", DIE_OF="SIGKILL")
    assert killed.code == -signal.SIGKILL
    assert [run.status for run in killed.runs] == ["stopped", "stopped", "unfinished"]
    assert command(*words).computed == [[], [], ["train"], *[["encode", "train"]] * 2]


@pytest.mark.slow
def test_two_launches_at_once_get_separate_folders_and_one_entry(command, tally):
    line = command.line("model=trial", "model.pause=2", "stages=[train]")
    launches = [subprocess.Popen(line) for _ in range(2)]
    assert [launch.wait(600) for launch in launches] == [0, 0]
    assert len(find_runs([Path("outputs/runs")])) == 2
    assert len(tally("fit")) == 1
    assert command("model=trial", "model.pause=2", "stages=[train]").computed == [[]]


@pytest.mark.slow
def test_submitit_runs_the_user_s_options_and_reports_a_failure(command):
    pytest.importorskip("submitit")
    launcher = "hydra/launcher=submitit_local"
    result = command("-m", "model=trial", "model.fault=true,false", "stages=[train]", launcher)
    assert result.code == 1
    assert [run.status for run in result.runs] == ["failed", "stopped"]


def test_optuna_searches_on_a_score_past_failed_trials(command):
    pytest.importorskip("optuna")
    search = "-m", "model=isomap", "hydra/sweeper=optuna", "hydra.sweeper.sampler.seed=0"
    assert "objective=" in command(*search).err
    goal = (
        "objective=trustworthiness",
        "hydra.sweeper.direction=maximize",
        "hydra.sweeper.n_trials=8",
    )
    result = command(*search, *goal, "model.n_neighbors=choice(0,6,30)")
    assert result.code == 1
    assert len(result.runs) == 8
    assert {run.status for run in result.runs} == {"failed", "finished"}
    found = yaml.safe_load(next(Path().rglob("optimization_results.yaml")).read_text())
    assert found["best_value"] == max(run.scores.get("trustworthiness", 0) for run in result.runs)

    hopeless = command(
        *search, "objective=nothing", "hydra.sweeper.n_trials=1", "model.n_neighbors=choice(6)"
    )
    assert hopeless.code == 1
    assert "none of the scores" in hopeless.out
