from pathlib import Path

import pandas as pd
import pytest

from energymap.errors import InputError
from energymap.report.compare.page import write_comparison
from energymap.report.compare.runs import Run
from energymap.report.compare.table import group_runs, readable, summarise


def run(model, seed=0, score=1.0, status="finished", data="a", path="x.csv", **values):
    return Run(
        Path("absent/run.json"),
        "name",
        status=status,
        choices={"dataset": "file", "model": model},
        settings={"dataset": {"path": path}, "model": {"_target_": model, **values}, "seed": seed},
        data=data,
        scores={"score": score} if status == "finished" else {},
    )


def table(*runs):
    return readable(summarise(group_runs(list(runs)))).to_dict("list")


def test_mean_spread_and_count_with_the_missing_seed_named():
    first = [run("kde", seed, score) for seed, score in enumerate([1, 2, 3])]
    second = [run("pca", 0, 4), run("pca", 1, status="failed"), run("pca", 2, 6)]
    assert table(*first, *second) == {
        "model": ["kde", "pca"],
        "n": [3, 2],
        "missing": ["", "seed 1 failed"],
        "score": ["2 ± 1", "5 ± 1.4"],
    }


def test_a_setting_is_shown_only_if_it_differs_within_an_option():
    shown = table(run("kde", k=1, h={"x": 1}), run("kde", k=1, h={"x": 2}), run("lle", k=5))
    assert list(shown) == ["model", "model.h.x", "n", "score"]
    assert shown["model.h.x"] == ["1", "2", ""]


def test_a_seed_that_ran_twice_counts_once_and_a_later_failure_does_not_hide_it():
    runs = run("kde", status="failed"), run("kde"), run("kde", score=2), run("kde", status="failed")
    assert table(*runs) == {"n": [1], "score": ["2"]}


def test_runs_on_a_changed_file_are_not_merged():
    assert table(run("kde"), run("kde", data="b"))["data"] == ["version 1", "version 2"]


def test_a_score_that_some_seeds_lack_shows_its_own_count():
    assert table(run("kde", 0, 3), run("kde", 1, None))["score"] == ["3 (n=1)"]


def test_an_unknown_score_or_no_run_is_explained():
    with pytest.raises(InputError, match="They have: score"):
        readable(summarise(group_runs([run("kde")])), ["stres"])
    with pytest.raises(InputError, match="no run"):
        group_runs([run("kde", status="stopped")])


def test_a_user_s_text_stays_text(tmp_path):
    rows = group_runs([run("kde", path="=1+1"), run("kde", path="<script>")])
    csv, page = write_comparison(rows, tmp_path)
    assert pd.read_csv(csv)["dataset.path"][0] == "'=1+1"
    assert "<script>" not in page.read_text()
