import re
import shutil
import subprocess
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

from energymap.errors import InputError
from energymap.report.compare.groups import group_runs
from energymap.report.compare.maps import galleries
from energymap.report.compare.page import write_comparison
from energymap.report.compare.runs import Run
from energymap.report.compare.table import Comparison, compare
from energymap.report.files import write_embedding


@pytest.fixture
def run(tmp_path):
    """Writes a run's folder. Keywords that are no fields of a run are settings of its model."""
    made = []

    def make(model, seed=0, score=0.5, *, dataset=(), width=2, labels="abab", **values):
        fields = {"status": "finished", "data": "a", "launched": 0, "colour": "kind"}
        fields |= {"scores": {"trustworthiness": score}, "files": ["embedding.csv", "report.html"]}
        fields |= {key: values.pop(key) for key in list(values) if key in Run.__annotations__}
        settings = {"dataset": {"path": "x.csv", **dict(dataset)}, "seed": seed}
        settings |= {"model": {"_target_": model, **values}, "embed": {"n_components": width}}
        choices = {"dataset": "file", "model": model, "embed": "mds"}
        path = tmp_path / f"run #{len(made)}" / "run.json"
        made.append(Run(path, "name", job=len(made), choices=choices, settings=settings, **fields))
        made[-1].save()
        places = np.random.default_rng(seed).normal(size=(len(labels), width))
        kinds = {"kind": np.array(list(labels), dtype=object)}
        write_embedding(path.with_name("embedding.csv"), places, kinds)
        path.with_name("report.html").write_text(model)
        return made[-1]

    return make


def table(*runs):
    cells = Comparison.of(group_runs(list(runs))).table().cells
    return cells.rename(columns={"trustworthiness ↑": "score"}).to_dict("list")


def best(*runs):
    shown = Comparison.of(group_runs(list(runs))).table()
    return {name: list(shown.cells["Method"][marks]) for name, marks in shown.bold.items()}


def test_a_title_gives_only_the_settings_that_tell_one_file_s_runs_apart(run):
    runs = [
        run("pca", dataset={"path": "x.csv", "drop": ["a"], "array": None}),
        run("pca", dataset={"path": "y.h5ad", "drop": [], "array": None}, data="b"),
        run("pca", dataset={"path": "y.h5ad", "drop": [], "array": "X"}, data="c"),
    ]
    titles = ["x.csv, 2 columns", "y.h5ad, 2 columns", "y.h5ad array=X, 2 columns"]
    assert table(*runs)["Data"] == titles


def test_mean_spread_and_count_with_the_missing_seed_named(run):
    runs = [run("kde", seed, score) for seed, score in enumerate([1, 2, 3])]
    runs += [run("pca", 0, 4), run("pca", 1, status="failed", error="why"), run("pca", 2, 6)]
    assert table(*runs) == {
        "Data": ["x.csv, 2 columns"] * 2,
        "Method": ["kde", "pca"],
        "n": ["3", "2"],
        "score": ["2.00 ± 1.00", "5.00 ± 1.41"],
    }
    assert Comparison.of(group_runs(runs)).remarks() == ["pca: seed 1 failed: why"]


def test_a_setting_is_shown_if_it_differs_or_was_given_to_one_method(run):
    assert table(run("isomap", k=10, h=1), run("lle", k=30, h=1))["Settings"] == ["k=10", "k=30"]
    assert "Settings" not in table(run("isomap", k=10), run("pca"))
    given = run("isomap", k=10, overrides=["model.k=10"])
    assert table(given, run("pca"))["Settings"] == ["k=10", ""]


def test_a_seed_s_last_result_or_failure_counts_and_a_cut_attempt_replaces_neither(run):
    runs = [run("kde", status="failed"), run("kde", score=1), run("kde", score=2)]
    runs.append(run("kde", status="interrupted"))
    assert table(*runs)["score"] == ["2.00"]
    assert "seed 0 interrupted in a later" in Comparison.of(group_runs(runs)).remarks()[0]
    assert table(*runs, run("kde", status="failed", data=None))["n"] == ["0"]


@pytest.mark.parametrize("recorded", [True, False], ids=["today's runs", "released runs"])
def test_subsets_differ_by_seed_and_are_split_only_when_their_file_changed(run, recorded):
    def sweep(launched, content, seeds):
        own = {"dataset": {"subset": 9}, "contents": {"data": content} if recorded else {}}
        return [run("pca", s, data=f"{content}{s}", launched=launched, **own) for s in seeds]

    old = sweep(1, "old", [0, 1])
    assert table(*old, *sweep(2, "old", [2]))["n"] == ["3"]
    assert table(*old, *sweep(2, "new", [2, 1, 0]))["n"] == ["2", "3"]
    if recorded:  # with no seed in common, only the file's hash can tell
        assert table(*old, *sweep(2, "new", [2]))["n"] == ["2", "1"]


def test_a_whole_file_is_known_by_its_rows_and_not_by_its_path(run):
    assert table(run("pca", 0), run("pca", 1, dataset={"path": "./x.csv"}))["n"] == ["2"]
    assert table(run("pca", 0), run("pca", 1, data="b"))["Data"] == [
        "x.csv (data version 1), 2 columns",
        "x.csv (data version 2), 2 columns",
    ]


def test_retrained_weights_get_a_row_of_their_own(run):
    runs = [run("own", s, weights="w.pt", contents={"weights": w}) for s, w in enumerate("aab")]
    assert table(*runs)["Settings"] == ["(weights version 1)", "(weights version 2)"]
    assert table(*runs)["n"] == ["2", "1"]


def test_the_best_is_marked_in_each_score_s_direction_and_only_among_equals(run):
    def scored(model, value, **more):
        names = "unexplained", "trustworthiness", "stress"
        return run(model, scores=dict.fromkeys(names, value), **more)

    others = scored("wide", 0.99, width=32), scored("elsewhere", 0.01, data="b")
    marks = best(scored("low", 0.1), scored("high", 0.9), scored("tied", 0.9001), *others)
    assert marks["unexplained ↓"] == ["low"]
    assert marks["trustworthiness ↑"] == ["high", "tied"]
    assert "stress" not in marks


def test_maps_scored_against_pretrained_features_are_ranked_apart(run):
    runs = run("pca"), run("pca"), run("tsne")
    for each in runs[1:]:
        each.choices["encode"] = "pretrained"
        each.settings["encode"] = {"_target_": "Pretrained", "model": "net", "size": 8}
    assert ["against=net" in title for title in table(*runs)["Data"]] == [False, True, True]


def test_a_score_that_some_seeds_lack_shows_its_own_count(run):
    assert table(run("kde", 0, 3), run("kde", 1, None))["score"] == ["3.00 (n=1)"]


def test_an_unknown_score_or_no_run_is_explained(run, tmp_path):
    run("kde", status="stopped", scores={})
    with pytest.raises(InputError, match="no run"):
        compare([tmp_path])
    run("kde")
    with pytest.raises(InputError, match="They have: trustworthiness"):
        compare([tmp_path], ["stres"])


@pytest.mark.parametrize("content", ["", "{}", "[1]", '{"name": "another program"}', "\udcff"])
def test_an_unreadable_record_is_named_and_skipped(run, tmp_path, content):
    run("pca")
    run("kde").path.write_text(content, errors="surrogateescape")
    comparison = compare([tmp_path])
    assert [row.method for row in comparison.rows] == ["pca"]
    assert f"Skipped {tmp_path / 'run #1' / 'run.json'}" in str(comparison)


def test_a_class_has_one_colour_in_every_map_though_one_lacks_others(run):
    (gallery,) = galleries(group_runs([run("a", labels="+xyz"), run("b", labels="zz+z")]))
    assert list(gallery.keys) == ["+", "x", "y", "z"]
    pairs = {
        (value, tuple(colour))
        for each in gallery.maps
        for value, colour in zip(each.values, gallery.colours(each), strict=True)
    }
    assert len(pairs) == len({colour for _, colour in pairs}) == 4
    assert [axes.get_title() for axes in gallery.figure().axes] == ["a", "b"]


def test_a_user_s_text_stays_text_in_every_file(run, tmp_path):
    text = "<script>|$\\input{x}_%&^~#"
    run("[kde]", note=text, labels=["$x^{", "_b"])
    run("pca", note="=1+1", status="failed", error=f"two\nlines {text}")
    page, csv, markdown, latex, pdf = write_comparison(compare([tmp_path]), tmp_path)
    assert pd.read_csv(csv)["model.note"][1] == "'=1+1"
    assert "<script>|" not in page.read_text()
    rows = [line for line in markdown.read_text().splitlines() if line.startswith("|")]
    assert len({len(re.findall(r"(?<!\\)\|", row)) for row in rows}) == 1
    assert "\\input" not in latex.read_text()
    assert b"/Type3" not in pdf.read_bytes()
    if shutil.which("pdflatex"):
        paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        line = ["pdflatex", "-halt-on-error", paper + r"\input{comparison.tex}\end{document}"]
        subprocess.run(line, cwd=tmp_path, check=True, capture_output=True, input=b"")


def test_each_row_and_map_links_to_its_report_from_wherever_the_page_is(run, tmp_path):
    run("kde"), run("pca")
    page = write_comparison(compare([tmp_path]), tmp_path / "paper" / "tables")[0]
    links = re.findall(r'href="([^"#]*)"', page.read_text())
    assert [(page.parent / unquote(link)).read_text() for link in links] == ["kde", "pca"] * 2


def test_the_page_opens_on_few_scores_sorts_and_keeps_the_method_in_view(run, tmp_path, browsers):
    if isinstance(browser := browsers("chromium"), str):
        pytest.skip(browser)
    for model, score in {"a": 0.5, "b": None, "c": 0.9, "d": 0.1}.items():
        more = {f"detail_{i}": i for i in range(20)}
        run(model, scores={"unexplained": score, "trustworthiness": score} | more)
    path = write_comparison(compare([tmp_path]), tmp_path)[0]
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        page.goto(path.as_uri())

        def sorted_by(name):
            page.get_by_role("button", name=name).click()
            return "".join(text.strip() for text in page.locator("tbody th").all_inner_texts())

        assert page.locator("th.score:visible").count() == 2
        assert [sorted_by("unexplained"), sorted_by("unexplained")] == ["dacb", "cadb"]
        assert [sorted_by("trustworthiness"), sorted_by("Method")] == ["cadb", "abcd"]
        page.check("#all")
        page.get_by_role("button", name="detail_19").scroll_into_view_if_needed()
        assert 0 <= page.locator("tbody th").first.bounding_box()["x"] < 30
