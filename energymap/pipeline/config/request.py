"""A resolved config as validated settings."""

import inspect
import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from energymap.data.dataset import Dataset, Source
from energymap.energies.module import Module
from energymap.errors import InputError, require_choice, require_count
from energymap.evaluation.baselines import Baseline
from energymap.pipeline.config.schemas import build, settings_class, target
from energymap.pipeline.saved import as_fitted, reuse
from energymap.stages import baseline, dual, energy_map
from energymap.stages.outcome import Outcome
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner
from energymap.training.autoencoder.options import Autoencoder
from energymap.training.distributed.hardware import Hardware

GROUPS = [field.name for field in fields(Plan) if field.name != "seed"]

# What a user's own option of each group must offer.
_METHODS = {
    "dataset": "load(seed)",
    "encode": "fit(rows, shape)",
    "model": "fit(cloud, seed, context)",
    "metric": "calibrate(energy, points, seed, context)",
}


@dataclass
class Request:
    source: Source
    plan: Plan
    hardware: Hardware
    last: str | None  # the stage to stop after, if it is not the report
    force: list[str]
    sequence: Any  # the module of stages/ that runs it

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Request":
        require_count("seed", config["seed"], minimum=0)
        if config["seed"] >= 2**32:
            raise InputError(f"seed must be below 2^32, not {config['seed']}")
        for key in ("outputs", "cache", "saved"):
            if not isinstance(config[key], str) and (key, config[key]) != ("saved", None):
                raise InputError(f"{key} must be a folder's path, not {config[key]!r}")
        source, hardware = build(config, "dataset"), build(config, "trainer")
        hardware.device_type()
        plan = Plan(**{group: build(config, group) for group in GROUPS}, seed=config["seed"])
        for group in ("dataset", *GROUPS):
            _check_option(group, source if group == "dataset" else getattr(plan, group))
        sequence = _sequence(config)
        if config["saved"] is not None:
            if sequence is not energy_map:
                raise InputError("saved= holds an energy, which this model has no use for")
            plan = reuse(plan, Path(config["saved"]))
            source = as_fitted(source, Path(config["saved"]))
        if isinstance(plan.model, Module):
            plan.model = plan.model.load()
            if config["dataset"].get("scale") == "auto":
                source = _Unscaled(source)

        stages = sequence.STAGES
        wanted = _names(config, "stages", stages)
        last = max(wanted, key=stages.index, default="report")
        force = _names(config, "force", ("all", *dict.fromkeys(energy_map.STAGES + stages)))
        return cls(
            source,
            plan,
            hardware,
            last=None if last == "report" else last,
            force=list(stages) if "all" in force else force,
            sequence=sequence,
        )

    def run(self, runner: Runner) -> Outcome:
        return self.sequence.run_experiment(self.source, self.plan, runner)


@dataclass
class _Unscaled:
    """Refuses to rescale a trained network's inputs unless the user asked for that."""

    source: Source

    def load(self, seed: int) -> Dataset:
        dataset = self.source.load(seed)
        if np.any(getattr(dataset.preparation, "scaled", False)):
            raise InputError(
                "these columns would be standardised, and a network needs the units that it was "
                "trained on. Add dataset.scale=none, or dataset.scale=standard if it was trained "
                "on standardised columns."
            )
        return dataset


def settings_in_effect(config: dict[str, Any]) -> dict[str, Any]:
    """The part of the config that the result depends on."""
    used = GROUPS
    if config["saved"] is not None:
        used = ["saved", *(group for group in GROUPS if group not in ("model", "encode"))]
    elif (sequence := _sequence(config)) is not energy_map:
        used = list(sequence.GROUPS)
        if sequence is baseline:
            config = config | {"embed": {"n_components": config["embed"]["n_components"]}}
    return {key: config.get(key) for key in ("dataset", *used, "seed")}


def _check_option(group: str, option: object) -> None:
    """Name the mistakes in a user's class that would otherwise surface far from their cause."""
    kind = type(option)
    if kind.__module__.startswith("energymap.") or isinstance(option, Baseline | Autoencoder):
        return
    name = f"{kind.__module__}.{kind.__qualname__}"
    if inspect.get_annotations(kind) and "__dataclass_fields__" not in vars(kind):
        raise InputError(f"{name} has settings, so it needs @dataclass(eq=False) above it")
    if group not in _METHODS:
        return
    method, *parameters = re.findall(r"\w+", _METHODS[group])
    try:
        inspect.signature(getattr(option, method)).bind(*parameters)
    except (AttributeError, TypeError):
        raise InputError(
            f"as an option of `{group}`, {name} needs a method {_METHODS[group]}"
        ) from None


def _sequence(config: dict[str, Any]) -> Any:
    model = settings_class(target(config, "model"))
    if issubclass(model, Baseline):
        return baseline
    return dual if issubclass(model, Autoencoder) else energy_map


def _names(config: dict[str, Any], key: str, choices: tuple[str, ...]) -> list[str]:
    value = config[key]
    names = [] if value is None else value if isinstance(value, list) else [value]
    for name in names:
        require_choice(f"each of {key}", name, choices)
    return names
