"""A run's folder as overrides that run it again."""

from pathlib import Path

import yaml
from hydra.core.config_store import ConfigStore

from energymap.catalog import SCHEMA
from energymap.pipeline.config.composer import REPEATED, keys, quote
from energymap.pipeline.config.schemas import TARGET
from energymap.report.compare.runs import CONFIG_FILE, Run


def overrides_to_repeat(folder: Path, own: list[str]) -> tuple[list[str], str | None]:
    """The overrides, with the user's `own` last, and the fingerprint that the data should have.

    Where the run was logged and stored is not repeated, so a folder cannot turn W&B online.
    """
    run = Run.open(folder)
    config = yaml.safe_load((folder / CONFIG_FILE).read_text(encoding="utf-8"))
    recorded = {"seed": str(config["seed"])}
    if config["saved"] is not None:
        recorded["saved"] = quote(_locate(config["saved"], run))
    for group, choice in (run.choices | {"trainer": "trainer"}).items():
        values = dict(config[group])
        for key in ("path", "annotations"):
            if isinstance(values.get(key), str):
                values[key] = _locate(values[key], run)
        defaults = [{SCHEMA: values.pop(TARGET)}, "_self_"]
        ConfigStore.instance().store(choice + REPEATED, {"defaults": defaults, **values}, group)
        recorded[group] = choice + REPEATED
    changed = keys(own)
    overrides = [f"{key}={value}" for key, value in recorded.items() if key not in changed]
    same_data = not any(key.split(".")[0] in ("dataset", "seed") for key in changed)
    return overrides + own, run.data if same_data else None


def _locate(path: str, run: Run) -> str:
    """A relative path means what it did where the run was made, while that place exists."""
    original = Path(run.directory, path)
    moved = Path(run.directory) != Path.cwd()
    return str(original) if moved and original.exists() else path
