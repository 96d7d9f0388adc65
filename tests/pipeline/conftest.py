import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from energymap.pipeline.cli.command import main
from energymap.report.compare.runs import find_runs

OWN = Path(__file__).parent / "own"
SMALL = {"dataset": "spiral", "route.anchors": "4", "refine.steps": "2", "logger": "none"}


@dataclass
class Result:
    code: int
    out: str
    err: str
    runs: list  # those that the command made

    @property
    def run(self):
        assert len(self.runs) == 1, self.err
        return self.runs[0]

    @property
    def computed(self):
        return [[k for k, v in run.stages.items() if not v["cached"]][1:] for run in self.runs]

    def embedding(self, job=0):
        assert self.runs[job].status == "finished", self.err
        return (self.runs[job].folder / "embedding.csv").read_text()


class Command:
    """The command in an empty folder. Calling it maps a small spiral in this process."""

    def __init__(self, capsys):
        self.capsys = capsys

    def words(self, *words):
        given = dict(word.split("=", 1) for word in words if "=" in word)
        small = SMALL | ({} if "dataset" in given else {"dataset.n": "80"})
        defaults = [f"{key}={value}" for key, value in small.items() if key not in given]
        return [*defaults, *([] if "--config-dir" in words else [f"--config-dir={OWN}"]), *words]

    def __call__(self, *words):
        return self.exactly(*self.words(*words))

    def exactly(self, *words):
        return self._result(lambda: (main(list(map(str, words))), *self.capsys.readouterr()))

    def apart(self, *words, **environment):
        """In a process of its own."""

        def call():
            done = subprocess.run(
                self.line(*words),
                env=os.environ | environment,
                capture_output=True,
                text=True,
                timeout=600,
            )
            return done.returncode, done.stdout, done.stderr

        return self._result(call)

    def line(self, *words):
        return [sys.executable, "-m", "energymap", *self.words(*words)]

    def _result(self, call):
        before = {run.launched for run in find_runs([Path()])}
        return Result(*call(), [run for run in find_runs([Path()]) if run.launched not in before])


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    # Drawing is most of a small run's time, and the figures have their own tests.
    blank = Figure((1, 1))
    # `codes` comes first: if it were imported after the patch, it would keep the blank for good.
    for name in ("codes.the_map", "figures.the_map", "figures.energy_along_paths"):
        monkeypatch.setattr(f"energymap.report.{name}", lambda *args, **kwargs: blank)
    monkeypatch.setattr("energymap.report.figures.starts", lambda *args, **kwargs: blank)
    return Command(capsys)


@pytest.fixture
def tally():
    """The (process, threads) of each call that the options in own/ counted."""
    return lambda name: [line.split() for line in Path(f"{name}.tally").read_text().splitlines()]


@pytest.fixture
def table():
    """Writes a CSV file of points on a bent sheet, and gives the overrides that read it."""

    def write(path="points.csv", seed=0):
        u, v = np.random.default_rng(seed).uniform(-1, 1, (2, 60))
        rows = np.stack([u, 0.5 * v, u * u], axis=1)
        np.savetxt(path, rows, delimiter=",", header="a,b,c", comments="")
        return "dataset=file", f"dataset.path={path}"

    return write
