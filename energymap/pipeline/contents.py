"""Hashes of the files that a run's settings name, so that runs on other content are told apart."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from energymap.data.digests import file_digest
from energymap.pipeline.config.schemas import TARGET
from energymap.records import fingerprint


def contents(settings: dict[str, Any]) -> dict[str, str]:
    """By the name that a comparison shows. A missing file is left for its stage to report."""
    dataset, model = settings["dataset"], settings.get("model", {})
    named = {"weights": [model.get("weights")]}
    if saved := settings.get("saved"):
        named["saved model"] = [*Path(saved).glob("*.safetensors"), *Path(saved).glob("model/*")]
    # The loaded rows have a fingerprint, but that of a subset also changes with the seed.
    if dataset.get("subset"):
        named["data"] = [dataset.get("path"), dataset.get("annotations")]
    classes = [group.get(TARGET) for group in settings.values() if isinstance(group, dict)]
    named["your code"] = [_source(name) for name in (*classes, model.get("network")) if name]
    found = {}
    for name, paths in named.items():
        with suppress(OSError):
            if digests := [_digest(Path(path).expanduser()) for path in paths if path]:
                found[name] = fingerprint(sorted(digests))[:16]
    return found


def _source(name: str) -> str | None:
    """The file of a user's `module.Class`. Our own classes are named without a module."""
    with suppress(ImportError, ValueError):
        if (home := name.replace(":", ".").rpartition(".")[0]) and (spec := find_spec(home)):
            return spec.origin
    return None


def _digest(path: Path) -> str:
    if path.is_dir():  # reading every picture would cost more than a subset saves
        files = (file for file in path.rglob("*") if file.is_file())
        sizes = sorted((file.relative_to(path).as_posix(), file.stat().st_size) for file in files)
        return fingerprint(sizes)
    return file_digest(path)
