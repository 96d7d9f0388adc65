import json
import shutil
import sys
from dataclasses import make_dataclass
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.datasets import load_digits

from energymap.pipeline import tables
from energymap.pipeline.config.composer import compose, composer
from energymap.pipeline.table_keys import key, record_defaults
from energymap.records import Record
from energymap.report.tables import read_results, read_sweep

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
SWEEP = {
    "all": "dataset=file dataset.path=digits.csv dataset.label=digit evaluate=probes"
    " evaluate.split=random logger=none trainer.progress=false",
    "data": {"Digits": {"seeds": [0, 1], "epochs": 1}},
    "methods": {
        "Dual": "model=dual_ae model.hidden=[8] model.epochs={epochs} model.finetune.epochs=1",
        "PCA & co": "model=pca embed.n_components=8",
    },
}
PUBLISHED = {"title": "T", "sweep": "t", "score": "accuracy", "target": "Dual", "notes": ["5% off"]}
PUBLISHED["values"] = {"Digits": {"Dual": 99.9, "PCA & co": 50, "Other": 70}}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pixels, digits = load_digits(return_X_y=True, n_class=3)
    table = pd.DataFrame(pixels[:90]).add_prefix("p").assign(digit=digits[:90])
    table.to_csv("digits.csv", index=False)
    (home := Path("experiments/t")).mkdir(parents=True)
    (home / "sweep.yaml").write_text(yaml.safe_dump(SWEEP))
    (home / "published.yaml").write_text(yaml.safe_dump(PUBLISHED))
    return home


def make(folder, capsys, *words, code=0):
    """The runs that were started, and the table."""
    assert tables.main(words) == code
    started = [line for line in capsys.readouterr().out.splitlines() if line.startswith("Digits")]
    return started, pd.read_csv(folder / "table.csv", index_col="method")


def test_only_what_is_missing_or_changed_is_computed(folder, capsys):
    started, table = make(folder, capsys, "--only", "Dual: 0")
    assert started == ["Digits: Dual: 0"]
    assert list(table["remark"]) == ["missed, 1 of 2 seeds not run", "not run", "quoted"]

    started, table = make(folder, capsys)
    assert len(started) == 3
    rows = [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]
    ours = [100 * row["scores"]["finetuned_accuracy"] for row in rows if row["method"] == "Dual"]
    expected = [32, np.mean(ours), np.std(ours, ddof=1), np.mean(ours) - 99.9]
    columns = ["code size", "finetuned mean", "finetuned std", "difference"]
    assert list(table.loc["Dual", columns]) == pytest.approx(expected, abs=1e-3)
    assert table.loc["PCA & co", "difference"] == pytest.approx(
        table.loc["PCA & co", "probe mean"] - 50
    )
    assert f"{np.mean(ours):.2f} ± " in (folder / "table.md").read_text(encoding="utf-8")
    assert r"PCA \& co" in (folder / "table.tex").read_text()
    assert "\n5\\% off \\\\\n" in (folder / "table.tex").read_text()  # notes are printed

    shutil.rmtree("outputs")
    assert make(folder, capsys)[0] == []
    assert make(folder, capsys, "--scratch", "--only", "co: 1")[0] == ["Digits: PCA & co: 1"]
    (folder / "sweep.yaml").write_text(yaml.safe_dump(SWEEP).replace("epochs: 1", "epochs: 2"))
    assert list(make(folder, capsys, "--no-run")[1]["seeds"][:2]) == [0, 2]


def test_a_failed_run_is_not_stored_and_stops_no_other(folder, capsys):
    Path("experiments/t/sweep.yaml").write_text(yaml.safe_dump(SWEEP).replace("[8]", "[0]"))
    started, table = make(folder, capsys, "--only", ": 0", code=1)
    assert len(started) == 2
    assert list(table["seeds"][:2]) == [0, 1]


def test_changed_settings_leave_the_stored_tables_alone(folder, capsys):
    make(folder, capsys, "--only", "co: 0", "trainer=cpu")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    changed = Path("outputs/tables/changed/t")
    assert make(changed, capsys, "--only", "co: 0", "dataset.subset=60")[1]["seeds"].sum() == 1
    assert "with dataset.subset=60" in (changed / "table.md").read_text(encoding="utf-8")
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_a_key_changes_with_a_default_but_not_with_a_new_setting(tmp_path, monkeypatch):
    def config(**defaults):
        fields = [(name, int, value) for name, value in defaults.items()]
        module.Own = make_dataclass("Own", fields, bases=(Record,), eq=False)
        return base | {"model": {"_target_": "own.Own", **defaults}}

    monkeypatch.setitem(sys.modules, "own", module := ModuleType("own"))
    with composer():
        base = compose([])
    record_defaults(config(width=1), tmp_path)
    stored = key(config(width=1), tmp_path)
    assert key(config(width=2), tmp_path) != stored
    newer = config(width=1, depth=3)
    assert key(newer, tmp_path) == stored
    newer["model"]["depth"] = 4
    assert key(newer, tmp_path) != stored


def test_the_stored_rows_belong_to_todays_settings(tmp_path):
    """If a default changed, `make tables` must compute its rows again."""
    copy = shutil.copytree(EXPERIMENTS, tmp_path / "experiments")
    assert tables.main(["--no-run", "--experiments", str(copy)]) == 0
    for sweep in copy.glob("table*/sweep.yaml"):
        used = pd.read_csv(sweep.with_name("table.csv"))["seeds"].sum()
        assert used == len(read_results(sweep.parent))
        for cell in read_sweep(sweep.parent):
            assert len(cell.seeds) >= (2 if cell.data == "CIFAR-10" else 3)
