"""Rules of the package's layout that import-linter does not check."""

import ast
import tomllib
from collections import Counter, defaultdict
from importlib import import_module
from pathlib import Path

import energymap
from energymap.records import Record

PACKAGE = Path(energymap.__file__).parent
SOURCES = [path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".js", ".css", ".jinja")]


def module_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)


def test_no_folder_has_over_14_source_files():
    counts = Counter(path.parent for path in SOURCES if path.name != "__init__.py")
    assert {folder: count for folder, count in counts.items() if count > 14} == {}


def test_no_two_records_share_a_name():
    """A file stores the name alone, so it would open as the wrong class."""
    homes = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(module_of(path))
    assert "Dataset" in homes
    for name, modules in homes.items():
        if len(modules) > 1:
            classes = [getattr(import_module(module), name) for module in modules]
            assert sum(issubclass(kind, Record) for kind in classes) <= 1, classes


def test_every_folder_is_packaged():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text(encoding="utf-8"))
    listed = set(project["tool"]["setuptools"]["packages"]) - {"energymap.conf"}
    assert listed == {module_of(path.parent) for path in SOURCES}
