"""The key of a table's stored row, which changes with any setting that its result depends on.

A key hashes the settings that differ from their defaults, so a new setting changes no key. The
defaults are those recorded when a setting first entered a row, so a changed default does.
"""

from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf

from energymap.pipeline.config.request import settings_in_effect
from energymap.pipeline.config.schemas import TARGET, schema
from energymap.records import fingerprint, replacing

DEFAULTS = "defaults.yaml"
HEADER = "# Written by `make tables`: the defaults that the keys in results.jsonl refer to.\n"


def key(config: dict[str, Any], folder: Path) -> str:
    """Of a row in `folder`. The seed, the trainer and the code are not part of it."""
    settings = _settings(config)
    defaults = _defaults(settings, folder)
    changed = {
        group: _changed(values, defaults.get(values.get(TARGET), {}))
        for group, values in settings.items()
    }
    return fingerprint(yaml.safe_dump([changed, config["saved"]], sort_keys=True))[:12]


def record_defaults(config: dict[str, Any], folder: Path) -> None:
    text = HEADER + yaml.safe_dump(_defaults(_settings(config), folder), default_flow_style=None)
    with replacing(folder / DEFAULTS) as partial:
        partial.write_text(text, encoding="utf-8")


def _settings(config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    settings = {k: v for k, v in settings_in_effect(config).items() if isinstance(v, dict)}
    if settings.get("encode", {}).get(TARGET) == "Identity":  # it leaves the rows as they are
        del settings["encode"]
    return settings


def _defaults(settings: dict[str, dict[str, Any]], folder: Path) -> Any:
    """Of each class: the recorded ones, and today's for settings that have none."""
    names = [values[TARGET] for values in settings.values() if TARGET in values]
    current = {name: OmegaConf.to_container(schema(name)) for name in names}
    path = folder / DEFAULTS
    recorded: Any = OmegaConf.load(path) if path.exists() else {}
    defaults: Any = OmegaConf.to_container(OmegaConf.merge(current, recorded))
    for values in defaults.values():
        values.pop(TARGET, None)
    return defaults


def _changed(values: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    changed = {}
    for name, value in values.items():
        if isinstance(value, dict) and isinstance(defaults.get(name), dict):
            if inner := _changed(value, defaults[name]):
                changed[name] = inner
        elif name not in defaults or value != defaults[name]:
            changed[name] = value
    return changed
