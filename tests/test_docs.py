"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import socket
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from matplotlib.figure import Figure
from omegaconf import OmegaConf
from scipy.io import savemat

from energymap.pipeline.cli import launch, tools
from energymap.pipeline.cli.command import main
from energymap.pipeline.config.composer import CONFIG, keys
from energymap.pipeline.config.request import Request
from energymap.pipeline.config.schemas import build, resolve

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# (\S+\.(?:py|yaml))\n")  # the first line of a block that is a file

TESTED_ELSEWHERE = ("own-network.md", "single-cell.md")
AT_HAND = ("Spiral", "SwissRoll", "File")
SMALL = {
    "dataset.n": 200,
    "route.anchors": 4,
    "refine.steps": 2,
    "model.steps": 200,
    "model.epochs": 1,
}


def pages_with(find):
    pages = [page for page in PAGES if page.name not in TESTED_ELSEWHERE]
    found = {page.name: text for page in pages if find(text := page.read_text(encoding="utf-8"))}
    return pytest.mark.parametrize("text", found.values(), ids=list(found))


def programs(text):
    blocks = FENCED.findall(text)
    return [code for kind, code in blocks if kind == "python" and not FILE_NAME.match(code)]


def commands(text):
    """The words after `energymap` in each line of code, whether fenced or indented."""
    code = FENCED.sub(lambda block: re.sub("(?m)^", "    ", block[2]), text).replace("\\\n", " ")
    lines = re.findall(r"(?m)^ {4}(?:srun .*? )?energymap( .*)?$", code)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture(autouse=True)
def offline_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for owner, name in ((socket.socket, "connect"), (socket, "getaddrinfo")):
        monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("an example went online"))


@pytest.mark.slow
@pages_with(programs)
def test_python_examples_run(text):
    namespace = {"__name__": "__main__"}
    for program in programs(text):
        exec(program, namespace)


def write_inputs(text):
    """The files that a page shows, and small ones under the names that stand for the reader's."""
    for _, code in FENCED.findall(text):
        if name := FILE_NAME.match(code):
            Path(name[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(name[1]).write_text(code)
    shutil.copytree(ROOT / "experiments", "experiments")
    rows = np.random.default_rng(0).random((60, 1024))
    table = pd.DataFrame(rows[:, :3], columns=["a", "b", "c"])
    table.assign(species=["ash", "elm"] * 30).to_csv("points.csv", index=False)
    table[:5].to_csv("more.csv", index=False)
    savemat("COIL20.mat", {"X": rows, "Y": np.arange(60) % 3})


def checked_jobs(hydra, overrides):
    """The composed configs of a command's jobs, or of a few of many, with their settings valid."""
    choices = [
        [f"{item.get_key_element()}={value}" for value in item.sweep_string_iterator()]
        if item.is_discrete_sweep()
        else [item.input_line]
        for item in OverridesParser.create().parse_overrides(overrides)
    ]
    jobs = list(product(*choices))
    for job in jobs[:: len(jobs) // 4 + 1]:
        composed = hydra.compose_config(CONFIG, list(job), RunMode.RUN)
        config = resolve(composed)
        build(config, "logger")
        build(config, "trainer")
        on_a_cpu = config["trainer"] | {"accelerator": "cpu"}
        Request.from_config(config | {"trainer": on_a_cpu, "saved": None})
        yield composed


def runs_here(config):
    """With no download, GPU or further process. tests/pipeline starts the launchers."""
    trainer = config.trainer
    return (
        config.dataset._target_.endswith(AT_HAND)
        and not config.encode._target_.endswith(("Vae", "VAE", "Pretrained"))
        and config.hydra.launcher._target_.endswith("BasicLauncher")
        and trainer.accelerator in ("auto", "cpu")
        and trainer.devices == trainer.num_nodes == 1
    )


@pytest.mark.slow
@pages_with(commands)
def test_commands_run_or_at_least_compose(text, monkeypatch):
    really_launch, left_out = launch.launch, []

    def small_launch(hydra, overrides, *rest):
        jobs = list(checked_jobs(hydra, overrides))
        if not all(map(runs_here, jobs)):
            left_out.append(overrides)
            return 0
        small = [
            f"{key}={value}"
            for key, value in SMALL.items()
            if key not in keys(overrides)
            and all(OmegaConf.select(job, key, default=()) != () for job in jobs)
        ]
        return really_launch(hydra, [*overrides, *small, "logger=none"], *rest)

    monkeypatch.setattr(launch, "launch", small_launch)
    # Drawing would take most of the time, and has its own tests.
    monkeypatch.setattr(Figure, "draw", lambda *_: None)
    write_inputs(text)
    for words in commands(text):
        if words and words[0] in tools.PARSERS:
            arguments = tools.PARSERS[words[0]]().parse_intermixed_args(words[1:])
            # Reading the folder of a run that was left out would fail.
            unmade = words[0] in ("compare", "transform") and not Path(words[1]).exists()
            if getattr(arguments, "online", False) or (unmade and left_out):
                continue
        try:
            code = main(words)
        except SystemExit as stop:  # --help
            code = stop.code
        assert code == 0, shlex.join(words)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_pictures_exist(page):
    prose = FENCED.sub("", page.read_text(encoding="utf-8"))
    broken = []
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken
