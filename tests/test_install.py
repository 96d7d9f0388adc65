"""Editable, wheel and git installs, each run from an empty folder."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
SMALL = ["dataset.n=60", "route.anchors=3", "logger=none", "hydra.run.dir=run"]


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    return {path.relative_to(folder) for path in paths}


def check_it_maps(program, folder, **environment):
    folder.mkdir()
    run(program, *SMALL, cwd=folder, env=os.environ | environment)
    assert len((folder / "run/embedding.csv").read_text().splitlines()) == 61
    assert (folder / "run/figures/map.png").is_file()
    assert (folder / "run/report.html").is_file()


@pytest.fixture
def source(tmp_path):
    """A copy, because a build leaves files behind."""
    for name in ("energymap", "conf"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, tmp_path / "source" / name, ignore=ignored)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path / "source")
    return tmp_path / "source"


def wheel(source):
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", source / "dist", source)
    return next(source.glob("dist/*.whl"))


def git_url(source):
    if not shutil.which("git"):
        pytest.skip("needs git")
    git = "git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        run(*git, *words)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_is_whole_and_works(source, tmp_path, package):
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", *OFFLINE, "--target", site, package(source))
    configs = {"conf" / path for path in files(source / "conf")}
    assert files(site / "energymap") == files(source / "energymap") | configs

    environment = {"PYTHONPATH": str(site)}
    where = "import energymap.conf as conf; print(conf.__file__)"
    found = run(sys.executable, "-c", where, cwd=tmp_path, env=os.environ | environment)
    assert Path(found.strip()).is_relative_to(site)
    if package is wheel:  # the two hold the same files
        check_it_maps(site / "bin/energymap", tmp_path / "empty", **environment)


def test_the_editable_install_works(tmp_path):
    program = Path(sysconfig.get_path("scripts"), "energymap")
    assert "_target_: Spiral" in run(program, "--cfg", "job", cwd=tmp_path)
