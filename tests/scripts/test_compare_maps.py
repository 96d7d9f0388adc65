import runpy
from pathlib import Path

import pandas as pd
import yaml

from energymap.pipeline.config.composer import compose, composer
from energymap.report.tables import read_sweep

ROOT = Path(__file__).parents[2]
SWEEP = {
    "all": "dataset={name} dataset.n=60 logger=none",
    "data": {"roll": {"name": "swiss_roll", "seeds": [0, 1]}},
    "methods": {"second": "model=pca", "first": "model=isomap"},
    "notes": ["A note."],
}


def test_the_table_and_the_pdf_land_beside_the_sweep_in_its_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := Path("experiments/maps")).mkdir(parents=True)
    (folder / "sweep.yaml").write_text(yaml.safe_dump(SWEEP, sort_keys=False))
    assert runpy.run_path(str(ROOT / "scripts/compare_maps.py"))["main"](["--jobs", "1"]) == 0
    assert {path.suffix for path in folder.glob("comparison.*")} == {".csv", ".md", ".tex", ".pdf"}
    table = pd.read_csv(folder / "comparison.csv")
    assert table[["model", "n"]].to_numpy().tolist() == [["pca", 2], ["isomap", 2]]
    assert "A note." in (folder / "comparison.md").read_text(encoding="utf-8")


def test_the_stored_sweep_names_real_settings_and_keeps_refinement_out_of_the_maps():
    cells = read_sweep(ROOT / "experiments/maps")
    with composer():
        for cell in cells[:: len({cell.data for cell in cells}) + 1]:
            config = compose(cell.overrides)
            assert config["metric"]["measure"] != "riemannian"
            assert not config["route"]["correct"]
