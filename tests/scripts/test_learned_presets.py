"""The presets and scripts of learned energies, on latents made up for the purpose."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from energymap.pipeline.cli.command import main
from energymap.stages.fitted import FittedMap

ROOT = Path(__file__).parents[2]
QUICK = ["model.steps=2", "model.batch_size=4", "route.anchors=2", "graph.n_neighbors=3"]
WITHOUT_EXTRAS = """
import runpy, sys
sys.modules.update(dict.fromkeys(["wandb", "faiss", "diffusers"]))
what = sys.argv.pop(1)
(runpy.run_path if what.endswith(".py") else runpy.run_module)(what, run_name="__main__")
"""


@pytest.fixture
def latents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, y = np.mgrid[0:1:6j, 0:1:6j].reshape(2, -1, 1, 1, 1)
    side = np.linspace(0, 1, 4)
    blobs = np.exp(-8 * ((side - x) ** 2 + (side[:, None] - y) ** 2)).repeat(4, axis=1)
    factors = np.stack([np.ones(36), np.zeros(36), x.ravel(), y.ravel()], axis=1)
    np.savez("latents.npz", latents=blobs, factors=factors)
    return ["dataset=latents", "dataset.path=latents.npz"]


def bare(*words):
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_EXTRAS, *map(str, words)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_paper_s_preset_needs_no_extras(latents):
    bare("energymap", "experiment=dsprites_paper", *latents, *QUICK, "hydra.run.dir=run")
    size = FittedMap.load(Path("run/model")).energy.architecture
    assert (size.depth, size.width, size.heads, size.patch) == (8, 256, 4, 2)
    assert "midpoint_auc" in json.loads(Path("run/metrics.json").read_text())
    assert "Figures of images were skipped" in Path("run/report.html").read_text()


def test_the_gpu_check_needs_no_extras(latents):
    shown = bare(ROOT / "scripts/gpu_check.py", "latents.npz", "--device=cpu", "--small")
    assert shown.count(" ok ") == 5
    assert all(word in shown for word in ("training", "neighbours by torch", "Algorithm 2"))


def test_two_processes_learn_what_one_does(latents):
    words = ["experiment=usps", *latents, *QUICK[2:], "encode=identity", "logger=none"]
    words += ["model.steps=10", "model.objective.flatness=0", "trainer=cpu"]
    assert main([*words, "hydra.run.dir=one"]) == 0
    bare("energymap", *words, "trainer.devices=2", "cache=other", "hydra.run.dir=two")
    one, two = (FittedMap.load(Path(name, "model")).energy for name in ("one", "two"))
    for name, weights in one.weights.items():
        np.testing.assert_allclose(two.weights[name], weights, atol=1e-4)
    assert Path("one/figures/map.png").exists()


def test_the_study_adds_rows_to_its_table(latents):
    sweep = yaml.safe_load((ROOT / "experiments/dsprites/sweep.yaml").read_text())
    sweep["rows"] = {name: sweep["rows"][name] for name in ("Transformer, wall", "Isomap, k = 5")}
    sweep["rows"]["Transformer, wall"] += " ".join(QUICK)
    Path("sweep.yaml").write_text(yaml.safe_dump(sweep, sort_keys=False))
    study = runpy.run_path(ROOT / "scripts/dsprites_study.py")["main"]
    for only in ("Isomap", "wall: 0", "Isomap.*: 1"):
        study([*latents, "--folder=.", "--no-paths", f"--only={only}"])
    results = pd.read_csv("results.csv")
    assert results["seed"].tolist() == [0, 0, 1, 2]
    assert results["graph_only"].notna().tolist() == [True, False, False, False]
    assert "| Isomap, k = 5 |  | 0." in Path("tables.md").read_text()
