"""The jobs that a command's overrides make, and the check that each override has an effect."""

import logging
from dataclasses import dataclass
from itertools import product
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import ConfigCompositionException
from hydra.types import RunMode
from omegaconf import DictConfig

from energymap.errors import InputError
from energymap.evaluation.projections import Raw
from energymap.pipeline.config.composer import CONFIG, REPEATED, Hydra, keys
from energymap.pipeline.config.request import GROUPS, settings_in_effect
from energymap.pipeline.config.schemas import resolve, settings_class, target
from energymap.training.autoencoder.options import Autoencoder

log = logging.getLogger(__name__)

WIDTH = "embed.n_components"


@dataclass
class Composed:
    config: dict[str, Any]
    hydra: DictConfig

    @property
    def model(self) -> str:
        return f"model={self.hydra.runtime.choices['model']}"

    def reads(self, key: str) -> bool:
        group = key.partition(".")[0]
        settings = settings_in_effect(self.config)
        if group not in GROUPS or "saved" in settings:
            return True
        if key == WIDTH:
            return settings_class(target(self.config, "model")) is not Raw
        # Of `embed`, a baseline reads only the width.
        return group in settings and (group != "embed" or "graph" in settings)


def parse(hydra: Hydra, overrides: list[str]) -> list[Override]:
    """The last override of each key, which is the one that counts."""
    items = OverridesParser.create(hydra.config_loader).parse_overrides(overrides)
    return list({item.get_key_element(): item for item in items}.values())


def compose_job(hydra: Hydra, overrides: list[str]) -> Composed:
    composed = hydra.compose_config(CONFIG, overrides, RunMode.RUN)
    honour_width(composed, overrides)
    return Composed(resolve(composed), composed.hydra)


def grid(hydra: Hydra, overrides: list[Override]) -> list[Composed]:
    """The jobs of a sweep over every combination, in the order in which Hydra numbers them."""
    values = {
        (key := item.get_key_element()): (
            [f"{key}={value}" for value in item.sweep_string_iterator()]
            if item.is_discrete_sweep()
            else [str(item.input_line)]
        )
        for item in overrides
    }
    jobs = []
    for words in map(list, product(*values.values())):
        try:
            jobs.append(compose_job(hydra, words))
        except ConfigCompositionException as error:
            if len(values.get("model", [])) < 2 or "'model." not in str(error):
                raise
            raise InputError(
                f"{str(error).splitlines()[0]} It is no setting of "
                f"{words[list(values).index('model')]}. Give that method an option file of its "
                "own, or a sweep of its own: `energymap compare` takes several folders."
            ) from error
    return jobs


def honour_width(composed: DictConfig, overrides: list[str]) -> None:
    """An autoencoder's width is its branches' codes together, so that is what WIDTH sets."""
    given = keys(overrides)
    if WIDTH not in given or composed.saved is not None:
        return
    if not issubclass(settings_class(target(resolve(composed), "model")), Autoencoder):
        return
    model, width = composed.model, composed.embed.n_components
    size, rest = divmod(width, max(len(model.branches), 1))
    if rest or ("model.code_size" in given and model.code_size != size):
        raise InputError(
            f"{WIDTH}={width} cannot hold: this autoencoder's code has model.code_size columns "
            f"for each of its {len(model.branches)} branches. Give a multiple of "
            f"{len(model.branches)}, or only model.code_size."
        )
    model.code_size = size


def require_effect(jobs: list[Composed], overrides: list[Override]) -> None:
    """Refuse what no job reads, where it would repeat jobs or pass for the map's own setting."""
    for item in overrides:
        key = item.key_or_group
        harmless = item.input_line == "encode=identity" or str(item.input_line).endswith(REPEATED)
        if harmless or any(job.reads(key) for job in jobs):
            continue
        models = " or ".join(dict.fromkeys(job.model for job in jobs))
        if item.is_sweep_override() or key.partition(".")[0] in ("encode", "embed"):
            raise InputError(f"{item.input_line} has no effect on {models}: leave it out")
        log.warning("%s has no effect on %s", item.input_line, models)
