"""What the page says of the run, and its limits."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

from energymap.data.dataset import Dataset
from energymap.embedding.neighbour import NeighbourEmbedding
from energymap.evaluation.probes import Probes
from energymap.geometry.solver import Unrefined
from energymap.pipeline.cli.command import main
from energymap.report import faults
from energymap.report.page import write
from energymap.report.page.words import meaning
from energymap.report.summary import summary


def median_of(page, fault):
    return float(re.match(r"[\d.]+", page.inner_text(f"#fault-{fault} .summary"))[0]) / 100


def run(*words):
    assert main([*words, "logger=none", "hydra.run.dir=run"]) == 0
    return Path("run/report.html").resolve()


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Two classes of 8 x 8 images, with a split of their own."""
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(np.random.default_rng(0).uniform(size=(90, 64))).add_prefix("x")
    frame["kind"], frame["split"] = ["a", "b"] * 45, ["train"] * 60 + ["test"] * 30
    frame.to_csv("shapes.csv", index=False)
    return frame, ["dataset=file", "dataset.path=shapes.csv", "dataset.label=kind"]


def test_a_neighbour_layouts_errors_are_rescaled_and_its_words_true(roll, fit, chromium, page_of):
    rng = np.random.default_rng(0)
    blobs = rng.normal(size=(200, 3)) + 30 * np.eye(3)[np.arange(200) % 2]
    outcome = fit(Dataset(100 * blobs), embed=NeighbourEmbedding(), refine=Unrefined())
    with chromium(page_of(outcome)) as page:
        assert median_of(page, 0) < 0.5
        assert "not the distances" in page.inner_text("#method")
        assert "does not try to keep distances" in page.inner_text("#fault-0")
        assert not [note for note in page.texts(".notes li, .warning") if "embed=neighbour" in note]
    with chromium(page_of(roll)) as page:
        assert median_of(page, 0) < 0.1
        assert "can be read as distances" in page.inner_text("#method")
        assert page.inner_text("body").count("can be read as distances along") == 1
        assert len(page.texts("#scores dd")) == len(roll.scores)
        assert all(page.texts("#scores dd"))


def test_a_wide_codes_faults_are_measured_on_all_its_columns(chromium, page_of):
    code = np.random.default_rng(0).normal(size=(300, 32))
    with chromium(page_of(Dataset(code))) as page:
        assert median_of(page, 0) < 0.01  # on six principal axes it is over 0.1
        assert "measured on all 32 columns" in page.inner_text("#fault-0")
        assert "principal axis 1" in page.text_content("#map")


def test_a_run_names_itself_colours_by_the_split_it_used_and_draws_for_print(table, chromium):
    frame, data = table
    file = run(
        *data,
        "model=pca",
        "evaluate=probes",
        "evaluate.split=random",
        "seed=3",
        "figures=[pdf,svg]",
    )
    columns = {name: frame[name].to_numpy() for name in ("kind", "split")}
    used = Probes("random").divide(Dataset(np.empty((90, 1)), columns, "kind"), 3)
    with chromium(file) as page:
        assert page.title() == page.inner_text("h1") == "shapes.csv · pca · seed 3"
        page.select_option("#colour", label="split")
        assert page.texts("#legend button") == ["test", "train"]
        page.find(used.test[0])
        facts = dict(page.table("#row-sides"))
        assert (facts["split"], facts["split (in the data)"]) == ("test", "train")
        page.find(used.train[-1])
        facts = dict(page.table("#row-sides"))
        assert (facts["split"], facts["split (in the data)"]) == ("train", "test")
    assert Image.open("run/figures/map.png").info["dpi"] == pytest.approx((300, 300), abs=0.1)
    assert b"/FontFile2" in Path("run/figures/map.pdf").read_bytes()  # TrueType, not Type 3
    assert "<svg" in Path("run/figures/map.svg").read_text()


def test_an_unknown_format_is_refused_before_any_work(table, capsys):
    assert main([*table[1], "logger=none", "figures=[tiff]"]) != 0
    assert "pdf" in capsys.readouterr().err
    assert not list(Path().rglob("*.safetensors"))


def test_the_autoencoders_report_is_in_plain_words(table, chromium, monkeypatch):
    drawn = {}
    monkeypatch.setattr("energymap.report.figures.save", lambda f, at: drawn.update({at.stem: f}))
    settings = ["model=dual_ae", "model.code_size=2", "model.epochs=1", "model.finetune.epochs=0"]
    with chromium(run(*table[1], *settings)) as page:
        assert "unreconstructed" in page.inner_text("#scores")
        assert all(page.texts("#scores dd"))
        assert "model.code_size" not in page.inner_text(".notes")
        assert "measured on all 4 columns" in page.inner_text("#scored")
        kinds = [name.split("(")[1][:4] for name in page.texts("#up option")]
        assert kinds == ["ball", "ball", "Eucl", "Eucl"]
    disk = drawn["poincare_disk"].axes[0]
    assert disk.axison
    assert "disk" in disk.get_xlabel()


def test_the_page_fits_its_room_and_says_what_that_cost(chromium, page_of, monkeypatch):
    monkeypatch.setattr(write, "MOST_BYTES", 700_000)
    rng, count = np.random.default_rng(0), 3_000
    columns = {"file": np.array([f"photos/{i:012}.png" for i in range(count)], object)}
    columns |= {f"c{i}": rng.normal(size=count) for i in range(60)}
    latents = Dataset(rng.random((count, 4 * 24 * 24), np.float32), columns, shape=(4, 24, 24))
    file = page_of(latents, rng.normal(size=(count, 2)))
    assert 600_000 < file.stat().st_size < 725_000
    with chromium(file) as page:
        for fact in ("more columns", "Pictures are reduced", "not decoded"):
            assert fact in page.inner_text("#limits")
        assert page.find("2999.png") == 2999
        assert page.shades("#row-picture") > 0


def test_the_faults_single_out_a_misplaced_row_in_any_unit():
    points = np.random.default_rng(0).uniform(size=(500, 2))
    moved, stray = 50 * points, points[:, 0].argmin()
    moved[stray] = moved[points[:, 0].argmax()]
    errors = faults.distance_error(cdist(points[:99], points), cdist(moved[:99], moved))
    assert (errors.argmax(), np.median(errors) < 0.1) == (stray, True)
    assert faults.false_neighbours(points, moved).argmax() == stray
    assert faults.false_neighbours(points, points).max() < 0.03


def test_the_closing_summary_is_a_few_scores_in_words(roll):
    scores = roll.scores | {"knn_accuracy": 0.9712, "unexplained": float("nan")}
    lines = summary(scores).splitlines()
    assert lines[0] == " 97.1% of rows lie among rows of their own label (knn_accuracy)"
    assert len(lines) <= 5
    assert "nan" not in summary(scores)
    others = ["midpoint_auc", "probe_auc", "finetuned_auc", "finetuned_code_rank"]
    assert all(map(meaning, others))


def test_distances_from_the_root_are_a_column_and_the_first_colouring(
    chromium, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    angle = np.linspace(0, 5, 150)
    names = [f"cell {i}" for i in range(150)]
    pd.DataFrame({"name": names, "x": np.cos(angle), "y": np.sin(angle)}).to_csv(
        "a.csv", index=False
    )
    file = run("dataset=file", "dataset.path=a.csv", "dataset.root='cell 0'", "route.anchors=3")
    distances = pd.read_csv("run/embedding.csv")["distance_from_root"]
    assert np.corrcoef(distances, angle)[0, 1] > 0.99  # along the arc, not across it
    with chromium(file) as page:
        assert page.texts("#colour :checked") == ["distance_from_root"]
        page.find("cell 149")
        shown = float(dict(page.table("#row-sides"))["distance_from_root"])
        assert shown == pytest.approx(distances[149], rel=1e-3)
