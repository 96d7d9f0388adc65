"""Hydra, set up over the built-in configs, the dataclasses that they name, and the user's."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import hydra
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin

from energymap.environment import TRUSTED_FOLDER, environment_variables
from energymap.errors import InputError
from energymap.pipeline.config.schemas import resolve, schema

CONFIG = "config"
REPEATED = "__repeated"  # ends the name of an option that holds a run's recorded values
# What `@hydra.main` runs jobs and sweeps with. That decorator reads sys.argv and exits, so it
# cannot start the several runs of a table in one process.
Hydra: TypeAlias = Any


class _Schemas(ConfigSource):
    """Serves `schema/NAME` when a YAML file names it, so that only what runs is imported."""

    @staticmethod
    def scheme() -> str:
        return "schemas"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return config_path == "schema"

    def is_config(self, config_path: str) -> bool:
        return config_path.startswith("schema/")

    def load_config(self, config_path: str) -> ConfigResult:
        node = schema(config_path.removeprefix("schema/").removesuffix(".yaml"))
        return ConfigResult(self.provider, self.full_path(), node, {"package": None})

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return []


class _SearchPath(SearchPathPlugin):
    entries: ClassVar[dict[str, str]] = {}  # Hydra gives a plugin no arguments

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for provider, path in self.entries.items():
            search_path.append(provider, path)


@contextmanager
def composer(config_dir: Path | None = None) -> Iterator[Hydra]:
    """`config_dir` holds the user's options, and may hold the modules that they name."""
    entries, variables, import_path = {"dataclasses": f"{_Schemas.scheme()}://"}, {}, sys.path
    if config_dir:
        _check_config_dir(config_dir)
        folder = str(config_dir.resolve())
        entries["command-line"] = f"file://{folder}"
        inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [*inherited, folder]))
        variables[TRUSTED_FOLDER] = folder
        sys.path = [*import_path, folder]
    for plugin in (_Schemas, _SearchPath):
        Plugins.instance().register(plugin)
    _SearchPath.entries = entries
    try:
        with (
            environment_variables(variables),
            hydra.initialize_config_module("energymap.conf", "energymap", version_base="1.3"),
        ):
            yield GlobalHydra.instance().hydra
    finally:
        _SearchPath.entries, sys.path = {}, import_path


def compose(overrides: list[str]) -> dict[str, Any]:
    """One job's resolved config. Call it within `composer`."""
    return resolve(hydra.compose(CONFIG, overrides))


def keys(overrides: list[str]) -> list[str]:
    return [item.key_or_group for item in OverridesParser.create().parse_overrides(overrides)]


def quote(path: Path | str) -> str:
    return QuotedString(str(path), Quote.single).with_quotes()


def _check_config_dir(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"--config-dir: there is no folder {folder}")
    for path in folder.glob("*/*.yaml"):
        if files("energymap.conf").joinpath(path.parent.name, path.name).is_file():
            raise InputError(f"{path} has a built-in option's name and would be ignored: rename it")
