"""docs/own-network.md, as a reader would follow it, but on fewer rows."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from energymap.pipeline.cli.command import main

PAGE = Path(__file__).parents[1] / "docs" / "own-network.md"


@pytest.mark.slow
def test_from_training_to_the_latex_table_and_the_pdf(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = PAGE.read_text(encoding="utf-8")
    for name, content in re.findall(r"(?ms)^```\w+\n# (mine/\S+)\n(.*?)^```", text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    lines = re.search(r"(?ms)^```sh\n(.*?)^```", text)[1].replace("\\\n", " ").splitlines()
    train, sweep, compare = (shlex.split(line)[1:] for line in lines)
    subprocess.run([sys.executable, *train], check=True)
    assert main([*sweep, "dataset.subset=120", "logger=none", "route.anchors=3"]) == 0
    assert main(compare) == 0

    table = pd.read_csv("outputs/digits/comparison.csv", index_col="model")
    assert table["n"].to_dict() == dict.fromkeys(["denoiser", "knn", "pca", "isomap", "tsne"], 3)
    accuracy = table["knn_accuracy mean"]
    assert accuracy["denoiser"] > 0.4  # chance is 0.1
    latex = Path("outputs/digits/comparison.tex").read_text()
    for method, mean in accuracy.items():
        assert re.search(rf"(?m)^{method} & .*{mean:.3f} \$\\pm\$", latex)
    assert rf"\textbf{{{accuracy.max():.3f}" in latex
    pdf = Path("outputs/digits/comparison.pdf").read_bytes()
    assert len(re.findall(rb"/Subtype /Image[^>]*?/SMask|/SMask \d+", pdf)) == 5
