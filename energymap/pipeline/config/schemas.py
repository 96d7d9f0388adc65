"""Between Hydra's configs and the dataclasses that they name."""

from dataclasses import fields, is_dataclass
from pkgutil import resolve_name
from typing import Any

from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import (
    ConfigAttributeError,
    ConfigKeyError,
    MissingMandatoryValue,
    OmegaConfBaseException,
)

from energymap.errors import InputError
from energymap.records import Record, record_class, stored_name

TARGET = "_target_"


def schema(name: str) -> DictConfig:
    """A settings class's defaults, under a name that still holds when our modules move."""
    kind = settings_class(name)
    node = OmegaConf.structured(kind)
    with open_dict(node):
        node[TARGET] = stored_name(kind) if kind.__module__.startswith("energymap.") else name
    return node


def settings_class(name: str) -> type[Record]:
    """`name` is a user's `module.Class`, or one of ours: alone, or in any module it has been in."""
    home, _, last = name.replace(":", ".").rpartition(".")
    ours = home.split(".")[0] in ("", "energymap")
    try:
        found = record_class(last) if ours else resolve_name(name)
    except InputError:
        raise InputError(f"energymap has no settings class {last}") from None
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import the settings class {name}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Record)):
        raise InputError(f"{name} must be a dataclass derived from energymap.records.Record")
    return found


def target(config: dict[str, Any], group: str) -> str:
    node = config.get(group)
    if not isinstance(node, dict) or TARGET not in node:
        raise InputError(
            f"{group} names no settings class. Choose an option with {group}=NAME; its YAML file "
            "needs `defaults: [/schema@_here_: module.Class]`."
        )
    return node[TARGET]


def build(config: dict[str, Any], group: str) -> Any:
    """The validated settings that a resolved config holds for one group."""
    defaults = OmegaConf.structured(settings_class(target(config, group)))
    values = {key: value for key, value in config[group].items() if key != TARGET}
    try:
        return OmegaConf.to_object(OmegaConf.merge(defaults, values))
    except OmegaConfBaseException as error:
        raise InputError(f"{group}: {explain(error)}") from error


def resolve(composed: DictConfig) -> dict[str, Any]:
    """The job's part of a composed config, as plain containers."""
    own = OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"])
    config: Any = OmegaConf.to_container(own, resolve=True, throw_on_missing=True, enum_to_str=True)
    return config


def explain(error: OmegaConfBaseException) -> str:
    key = error.full_key
    if isinstance(error, MissingMandatoryValue):
        return f"{key} has no default: give it as {key}=VALUE"
    if isinstance(error, ConfigAttributeError | ConfigKeyError) and is_dataclass(error.object_type):
        shown = (f for f in fields(error.object_type) if not f.metadata.get("omegaconf_ignore"))
        names = ", ".join(field.name for field in shown) or "none"
        return f"there is no setting {key}. The settings of this option are: {names}"
    if isinstance(error, ConfigAttributeError):
        groups = error.parent_node.items_ex(resolve=False)
        homes = [
            name for name, node in groups if isinstance(node, DictConfig) and key in list(node)
        ]
        way_out = f"Did you mean {homes[0]!s}.{key}?" if homes else "`--cfg job` shows them all."
        return f"there is no setting {key}. {way_out}"
    reason = str(error).splitlines()[0]
    if "is not a ListConfig" in reason:
        return f"{key} takes a list, as in '{key}=[a,b]'"
    return f"{key}: {reason}" if key else reason
