"""The options under conf/, as the dataclasses that hold their defaults.

An option's YAML file names its class, and may replace some of the defaults:

    defaults:
      - /schema@_here_: energymap.energies.kde.KernelDensity
"""

from importlib.resources import files
from pkgutil import resolve_name
from typing import Any

import yaml

from energymap.errors import require_choice

SCHEMA = "/schema@_here_"


def names(group: str) -> list[str]:
    entries = files("energymap.conf").joinpath(group).iterdir()
    return sorted(e.name.removesuffix(".yaml") for e in entries if e.name.endswith(".yaml"))


def create(group: str, name: str) -> Any:
    """What `group=name` selects on the command line."""
    require_choice(group, name, names(group))
    option = yaml.safe_load(files("energymap.conf").joinpath(group, f"{name}.yaml").read_text())
    kind = resolve_name(option.pop("defaults")[0][SCHEMA])
    # An interpolation needs the other groups. Without them the class's default holds.
    return kind(**{key: value for key, value in option.items() if "${" not in str(value)})
