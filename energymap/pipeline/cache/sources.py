"""The source code that a stage's result depends on, as part of its cache key.

An edit must never be served an old result, and an edit to the embedding must not cost a trained
energy. So a stage depends on the modules of what it calls and of the records that it is given, and
on all that those import from this package or from beside a user's own module.
"""

import ast
import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType
from typing import Any

import energymap
from energymap.records import Record, fingerprint

PACKAGE = Path(energymap.__file__).parent


def code_digest(stage: Callable[..., Any], inputs: dict[str, Any]) -> str:
    homes = {base.__module__ for kind in _record_classes(inputs) for base in kind.__mro__}
    homes |= set(_homes_of_names(stage, set()))
    waiting = [(home, _root(home)) for home in homes if _is_editable(home)]
    files = {Path(inspect.getfile(stage))}  # but not its imports, which serve every stage
    seen = set(waiting)
    while waiting:
        name, root = waiting.pop()
        if path := _file(name, root):
            files |= {path, *_templates(path.parent)}
            found = set(_imports(name, path, root)) - seen
            seen |= found
            waiting += found
    return fingerprint(sorted(map(_read, files)))


@cache
def package_digest() -> str:
    return fingerprint([_read(path) for path in sorted(PACKAGE.rglob("*.py"))])


@cache
def _templates(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.suffix in (".jinja", ".css", ".js")]


@cache
def _read(path: Path) -> str:
    """Read once: an edit during a sweep is not in the imported module, so not in the key."""
    return fingerprint(path.read_text(encoding="utf-8"))


def _record_classes(value: Any) -> Iterator[type]:
    if isinstance(value, Record):
        yield type(value)
        yield from getattr(value, "code_classes", ())  # a user's network
        value = [getattr(value, field.name) for field in fields(value) if field.init]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _record_classes(item)


def _homes_of_names(function: Any, seen: set[str]) -> Iterator[str]:
    """This package's other modules that a function refers to, also through its neighbours."""
    names = set(_names(function.__code__))
    for imported in (name for name in names if name.startswith("energymap.")):  # within it
        yield from (imported, *(f"{imported}.{name}" for name in names if name.isidentifier()))
    for name in names - seen:
        seen.add(name)
        target = function.__globals__.get(name)
        home = getattr(inspect.getmodule(target), "__name__", "")
        if home == function.__module__:
            if inspect.isfunction(target):
                yield from _homes_of_names(target, seen)
        elif home.startswith("energymap."):
            yield home


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _is_editable(home: str) -> bool:
    return home.partition(".")[0] not in (*sys.stdlib_module_names, "torch", "__main__")


def _root(home: str) -> Path:
    """The folder on the import path that holds an imported module."""
    if home.startswith("energymap."):
        return PACKAGE.parent
    path = Path(inspect.getfile(sys.modules[home]))
    return path.parents[home.count(".") + (path.stem == "__init__")]


def _file(name: str, root: Path) -> Path | None:
    stem = root.joinpath(*name.split("."))
    return next(filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"]), None)


@cache
def _imports(name: str, path: Path, root: Path) -> list[tuple[str, Path]]:
    """Those within functions too. A name that is no module has no file, and is passed over."""
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    names = []
    for node in _statements(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    found = []
    for imported in names:
        top = imported.partition(".")[0]
        if top == "energymap":
            found.append((imported, PACKAGE.parent))
        elif top == name.partition(".")[0] or root.name != "site-packages":
            found.append((imported, root))
    return found


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but not into expressions, which are most nodes and hold no import."""
    yield node
    for block in ("body", "orelse", "handlers", "finalbody", "cases"):
        for inner in getattr(node, block, ()):
            yield from _statements(inner)
