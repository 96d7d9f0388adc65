"""Records: the dataclasses that stages take and return, with their fingerprint and their file.

A stored value is one safetensors file: its arrays, and a JSON tree of the rest in the header.
Reading builds `Record` subclasses and nothing else, so a file cannot run code. The package's own
records are stored by class name alone, so they can move between modules.
"""

import hashlib
import json
import os
import re
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from scipy.sparse import csr_array, issparse

from energymap.errors import InputError
from energymap.migrations import MIGRATIONS

FORMAT = 2


@dataclass(eq=False)
class Record:
    """Base of every stored dataclass.

    Fields hold None, numbers, text, NumPy arrays, sparse matrices, records, and lists, tuples or
    text-keyed dicts of these.
    """

    def __reduce__(self) -> tuple[type, tuple]:
        # Only the fields: a copy's process may lack the device of a cached tensor.
        return type(self), tuple(getattr(self, f.name) for f in fields(self) if f.init)


def fingerprint(value: Any) -> str:
    """A hash of the value's content, equal across processes and machines."""
    arrays: dict[str, np.ndarray] = {}
    return digest(json.dumps(pack(value, arrays)), arrays)


def write(value: Any, path: Path) -> None:
    arrays: dict[str, np.ndarray] = {}
    tree = json.dumps(pack(value, arrays))
    header = {"format": str(FORMAT), "tree": tree, "digest": digest(tree, arrays)}
    with replacing(path) as partial:
        partial.write_bytes(save(arrays, header))


def read(path: Path) -> Any:
    try:
        with safe_open(path, framework="numpy") as file:
            header = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, ValueError) as error:
        raise InputError(f"{path} is missing, cut short or damaged: {error}") from error
    if header.get("format") not in [str(version + 1) for version in range(FORMAT)]:
        raise InputError(
            f"{path} has format {header.get('format')}, and this energymap reads formats "
            f"1 to {FORMAT}. If a newer release wrote it, upgrade."
        )
    if digest(header.get("tree", ""), arrays) != header.get("digest"):
        raise InputError(f"{path} is damaged: its content does not match its checksum")
    tree = json.loads(header["tree"])
    for version in range(int(header["format"]), FORMAT):
        tree = MIGRATIONS[version](tree, arrays)
    return _unpack(tree, arrays)


def stored_name(kind: type) -> str:
    """`Class` for the package's own records, and `module:Class` for a user's."""
    ours = kind.__module__.startswith("energymap.")
    return kind.__qualname__ if ours else f"{kind.__module__}:{kind.__qualname__}"


def record_class(name: str) -> type[Record]:
    """The inverse of `stored_name`."""
    home, _, name = name.rpartition(":")
    # A file may name any module, so only our own are imported on its word.
    modules = [sys.modules.get(home)] if home else map(import_module, _homes().get(name, []))
    for module in modules:
        found = getattr(module, name, None)
        if isinstance(found, type) and issubclass(found, Record):
            return found
    way_out = f"import {home} before opening it" if home else "a newer release may open it"
    raise InputError(f"this file holds a {name}: {way_out}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a file to write that takes `path`'s place only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def digest(tree: str, arrays: dict[str, np.ndarray]) -> str:
    hashed = hashlib.sha256(tree.encode())
    for name, array in sorted(arrays.items()):
        hashed.update(f"{name}{array.dtype}{array.shape}".encode())
        hashed.update(array.reshape(-1).view(np.uint8).data)
    return hashed.hexdigest()


def pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OUT":
            return {"text": value.tolist()}
        name = str(len(arrays))
        arrays[name] = np.asarray(value, order="C")
        return {"array": name}
    if issparse(value):
        matrix = csr_array(value)
        parts = matrix.data, matrix.indices, matrix.indptr
        return {"sparse": [pack(part, arrays) for part in parts], "shape": matrix.shape}
    if isinstance(value, Record):
        kind = stored_name(type(value))
        content = {f.name: pack(getattr(value, f.name), arrays) for f in fields(value) if f.init}
        return {"record": kind, "fields": content}
    if isinstance(value, dict):
        return {"dict": {key: pack(item, arrays) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        items = [pack(item, arrays) for item in value]
        return {"list" if isinstance(value, list) else "tuple": items}
    raise InputError(
        f"a record cannot hold a {type(value).__name__}: keep numbers, text, arrays or records "
        "in its fields. For a trained torch network, use model=module."
    )


def _unpack(tree: Any, arrays: dict[str, np.ndarray]) -> Any:
    match tree:
        case {"text": items}:
            return np.array(items, dtype=object)
        case {"array": name}:
            return arrays[name]
        case {"sparse": parts, "shape": shape}:
            return csr_array(tuple(_unpack(part, arrays) for part in parts), shape=tuple(shape))
        case {"record": kind, "fields": content}:
            return record_class(kind)(**{k: _unpack(v, arrays) for k, v in content.items()})
        case {"dict": content}:
            return {key: _unpack(item, arrays) for key, item in content.items()}
        case {"list": items}:
            return [_unpack(item, arrays) for item in items]
        case {"tuple": items}:
            return tuple(_unpack(item, arrays) for item in items)
    return tree


@cache
def _homes() -> dict[str, list[str]]:
    """The modules that define each class. Reading their source spares importing them all."""
    package = Path(__file__).parent
    homes: dict[str, list[str]] = {}
    for path in sorted(package.rglob("*.py")):
        module = ".".join(path.relative_to(package.parent).with_suffix("").parts)
        for name in re.findall(r"(?m)^class (\w+)\(", path.read_text(encoding="utf-8")):
            homes.setdefault(name, []).append(module)
    return homes
