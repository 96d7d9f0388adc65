"""`model=module`: a network that was trained elsewhere, from its class and its weights."""

import os
import pickle
import sys
from dataclasses import dataclass, field
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from energymap.context import Context
from energymap.data.names import listing
from energymap.energies.base import Cloud
from energymap.energies.own import OwnEnergy, Score
from energymap.environment import TRUSTED_FOLDER
from energymap.errors import InputError, require_choice, require_count
from energymap.records import Record

OUTPUTS = ("energy", "score", "denoised")


@dataclass(eq=False)
class Module(Record):
    network: str | None = None  # the class, as module.Class
    arguments: dict[str, Any] = field(default_factory=dict)  # of its constructor
    weights: str | None = None  # a .safetensors file, or a state dict from torch.save
    prefix: str = ""  # take only the weights whose names begin so, as in "ema."
    output: str = "energy"  # (n,); or score or denoised, both (n, D)
    method: str = "forward"
    keywords: dict[str, Any] = field(default_factory=dict)  # of each call, such as a noise level
    input_shape: list[int] | None = None  # of one point, if the network takes no flat vectors

    def __post_init__(self) -> None:
        require_choice("model.output", self.output, OUTPUTS)
        for side in self.input_shape or []:
            require_count("each of model.input_shape", side)

    def load(self) -> "ModuleEnergy":
        """With the weights' content in place of their path, which is what the cache must hash."""
        if not self.network:
            raise InputError("model=module needs your class: model.network=module.Class")
        name = self.network.replace(":", ".")
        _import(name)
        weights = _read(Path(self.weights).expanduser(), self.prefix) if self.weights else {}
        call = Call(self.output, self.method, self.keywords, self.input_shape)
        return ModuleEnergy(name, self.arguments, weights, call)

    def fit(self, cloud: Cloud, seed: int, context: Context) -> "ModuleEnergy":
        return self.load().fit(cloud, seed, context)


@dataclass(eq=False)
class Call(Record):
    """How a network is called, and what it returns. The fields are those of `Module`."""

    output: str
    method: str
    keywords: dict[str, Any]
    input_shape: list[int] | None


@dataclass(eq=False)
class ModuleEnergy(Record):
    """Holds the weights, so a saved map needs the class's source but not the weights file."""

    network: str
    arguments: dict[str, Any]
    weights: dict[str, np.ndarray]
    call: Call

    def __post_init__(self) -> None:
        self.code_classes = [_trusted_class(self.network)]  # their source is in the cache's key
        self._copies: dict[torch.device, OwnEnergy] = {}

    def fit(self, cloud: Cloud, seed: int, context: Context) -> "ModuleEnergy":
        """Nothing is trained. One call finds a network that does not fit these points."""
        points = context.tensor(cloud.points[:2])
        try:
            self(points)
        except (RuntimeError, TypeError, IndexError) as error:
            raise InputError(
                f"{self.network}.{self.call.method} failed on points of {points.shape[1]} columns: "
                f"{error}\nIt gets the rows after `encode`, as (n, columns). model.input_shape "
                "reshapes them, and model.keywords gives further arguments."
            ) from error
        return self

    def __call__(self, points: Tensor) -> Tensor:
        if points.device not in self._copies:
            self._copies[points.device] = self._build(points.device)
        return self._copies[points.device](points)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_copies": {}}  # another process may have no such device

    @torch.inference_mode(False)  # or a later call could not differentiate through the weights
    def _build(self, device: torch.device) -> OwnEnergy:
        try:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(0)  # for tensors outside the state dict
                network = self.code_classes[0](**self.arguments)
        except TypeError as error:
            raise InputError(
                f"cannot build {self.network} from model.arguments={self.arguments}: {error}"
            ) from error
        if not callable(getattr(network, self.call.method, None)):
            raise InputError(f"{self.network} has no method {self.call.method}: set model.method")
        double = any(value.dtype == np.float64 for value in self.weights.values())
        dtype = torch.float64 if double else torch.float32
        _load(network.to(dtype), self.weights, self.network)
        function: nn.Module = _Called(network, self.call)
        if self.call.output != "energy":
            function = Score(function, denoiser=self.call.output == "denoised")
        return OwnEnergy(function.to(device).eval().requires_grad_(False), dtype)


class _Called(nn.Module):
    def __init__(self, network: nn.Module, call: Call) -> None:
        super().__init__()
        self.network, self.call = network, call

    def forward(self, points: Tensor) -> Tensor:
        shaped = points.unflatten(1, self.call.input_shape or [-1])
        result = getattr(self.network, self.call.method)(shaped, **self.call.keywords)
        return result.flatten(1) if isinstance(result, Tensor) and result.ndim > 2 else result


def _import(name: str) -> None:
    if not (home := name.rpartition(".")[0]):
        raise InputError(f"model.network needs the module too, as in my_file.{name}")
    try:
        import_module(home)
    except (ImportError, TypeError, ValueError) as error:
        raise InputError(
            f"cannot import {home} for model.network: {error}. It takes module.Class, where "
            "module.py is installed or lies in the folder that --config-dir names."
        ) from error


def _trusted_class(name: str) -> type[nn.Module]:
    """A stored file may name any module, so only the user's own folder is imported on its word."""
    home, _, last = name.rpartition(".")
    folder = os.environ.get(TRUSTED_FOLDER)
    if home not in sys.modules and folder and PathFinder.find_spec(home.split(".")[0], [folder]):
        _import(name)
    if home not in sys.modules:
        raise InputError(
            f"this map needs the class {name}. In Python, import {home} first. To the command, "
            f"add --config-dir with its folder, or model=module model.network={name}."
        )
    networks = {
        key: kind
        for key, kind in vars(sys.modules[home]).items()
        if isinstance(kind, type) and issubclass(kind, nn.Module)
    }
    found = getattr(sys.modules[home], last, None)
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise InputError(
            f"model.network must name a subclass of torch.nn.Module, and {name} is none. "
            f"{home} has: {listing(list(networks))}"
        )
    return found


def _read(path: Path, prefix: str) -> dict[str, np.ndarray]:
    if not path.is_file():
        raise InputError(f"model.weights: there is no file {path}")
    try:
        if path.suffix.lower() == ".safetensors":
            state = safetensors.torch.load_file(path)
        else:
            state = torch.load(path, map_location="cpu", weights_only=True)
    except (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError, KeyError, OSError):
        raise InputError(
            f"model.weights: {path} is damaged, or holds Python objects, which could run code. "
            "Save the weights alone: torch.save(network.state_dict(), FILE)"
        ) from None
    tensors = _flatten(state, "")
    if not (chosen := {k.removeprefix(prefix): v for k, v in tensors if k.startswith(prefix)}):
        raise InputError(
            f"no weight in {path} begins with model.prefix={prefix!r}. "
            f"It has: {listing([name for name, _ in tensors])}"
        )
    # NumPy has no bfloat16, and half precision cannot resolve an energy's rise beside its level.
    return {
        name: (value.float() if value.is_floating_point() and value.itemsize < 4 else value)
        .detach()
        .numpy()
        for name, value in sorted(chosen.items())
    }


def _flatten(state: Any, name: str) -> list[tuple[str, Tensor]]:
    """A checkpoint's nested tensors, under names such as `state_dict.net.0.weight`."""
    if isinstance(state, dict):
        return [pair for key, part in state.items() for pair in _flatten(part, f"{name}{key}.")]
    return [(name.removesuffix("."), state)] if isinstance(state, Tensor) else []


def _load(network: nn.Module, weights: dict[str, np.ndarray], name: str) -> None:
    wanted = list(network.state_dict())
    if wanted and not weights:
        raise InputError(f"{name} has weights: name their file in model.weights")
    if wanted and wanted[0] not in weights:
        starts = [key.removesuffix(wanted[0]) for key in weights if key.endswith(f".{wanted[0]}")]
        if starts := [start for start in starts if all(start + key in weights for key in wanted)]:
            way_out = " or ".join(f"model.prefix={start}" for start in starts)
            raise InputError(f"the weights of {name} have longer names in this file: {way_out}")
    try:
        network.load_state_dict({key: torch.tensor(value) for key, value in weights.items()})
    except RuntimeError as error:
        first = str(error).splitlines()[1].strip()[:300]
        raise InputError(
            f"model.weights do not fit {name} as model.arguments builds it. {first}"
        ) from error
