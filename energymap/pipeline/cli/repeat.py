"""A run's folder as overrides that run it again."""

import sys
from pathlib import Path
from typing import Any

import yaml
from hydra.core.config_store import ConfigStore

from energymap.catalog import SCHEMA
from energymap.errors import InputError
from energymap.pipeline.cache.sources import package_digest
from energymap.pipeline.config.composer import REPEATED, keys, quote
from energymap.pipeline.config.schemas import TARGET
from energymap.pipeline.contents import contents
from energymap.pipeline.released import ReleasedFingerprint, is_released, upgrade
from energymap.report.compare.runs import CONFIG_FILE, Run

_PATHS = ("path", "annotations", "weights")


def overrides_to_repeat(folder: Path, own: list[str]) -> tuple[list[str], str | None]:
    """The overrides, with the user's `own` last, and the fingerprint that the data should have.

    Where the run was logged and stored is not repeated, so a folder cannot turn W&B online.
    """
    run, changed = Run.open(folder), keys(own)
    config = yaml.safe_load((folder / CONFIG_FILE).read_text(encoding="utf-8"))
    notes, data = [], run.data
    if is_released(config):
        notes, data = upgrade(config, run), data and ReleasedFingerprint(data)
    if not notes and run.environment["code"]["source"] != package_digest():
        notes = ["energymap's code has changed since this run, so the results may differ."]
    for note in notes:
        print(note, file=sys.stderr)

    recorded = {"seed": str(config["seed"])}
    if config["saved"] is not None:
        recorded["saved"] = quote(_locate(config["saved"], run))
    for group, choice in (run.choices | {"trainer": "trainer"}).items():
        values = config[group]
        values |= {k: _locate(values[k], run) for k in _PATHS if isinstance(values.get(k), str)}
        recorded[group] = _store(values, group, choice + REPEATED)
    if not {"model", "model.weights"} & set(changed):
        _require_same_weights(config, run)
    overrides = [f"{key}={value}" for key, value in recorded.items() if key not in changed]
    same_data = not any(key.split(".")[0] in ("dataset", "seed") for key in changed)
    return overrides + own, data if same_data else None


def _store(values: dict[str, Any], group: str, name: str) -> str:
    """As an option of the group, so that the user's overrides apply on top of it."""
    settings = {key: value for key, value in values.items() if key != TARGET}
    defaults = [{SCHEMA: values[TARGET]}, "_self_"]
    ConfigStore.instance().store(name, {"defaults": defaults, **settings}, group)
    return name


def _require_same_weights(config: dict[str, Any], run: Run) -> None:
    then = run.contents.get("weights")
    if then and contents(config).get("weights", then) != then:
        raise InputError(
            "the weights differ from those of the run being repeated. To use them anyway, "
            "name them again, as in model.weights=FILE."
        )


def _locate(path: str, run: Run) -> str:
    """A relative path means what it did where the run was made, while that place exists."""
    original = Path(run.directory, path)
    moved = Path(run.directory) != Path.cwd()
    return str(original) if moved and original.exists() else path
