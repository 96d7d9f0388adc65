"""Rules of the package's layout that import-linter does not check."""

import tomllib
from collections import Counter
from importlib import import_module
from pathlib import Path

import energymap
from energymap.records import Record, record_class, stored_name

PACKAGE = Path(energymap.__file__).parent
SOURCES = [path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".js", ".css", ".jinja")]


def module_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)


def test_no_folder_has_over_14_source_files():
    counts = Counter(path.parent for path in SOURCES if path.name != "__init__.py")
    assert {folder: count for folder, count in counts.items() if count > 14} == {}


def test_each_record_is_found_by_its_stored_name():
    """Two records of one name would make a file open as the wrong class."""
    modules = [
        import_module(module_of(p)) for p in SOURCES if p.suffix == ".py" and p.stem[0] != "_"
    ]
    records = [
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and Record in value.__mro__[1:]
        if value.__module__ == module.__name__
    ]
    assert len(records) > 50
    assert [kind for kind in records if record_class(stored_name(kind)) is not kind] == []


def test_every_folder_is_packaged():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text(encoding="utf-8"))
    listed = set(project["tool"]["setuptools"]["packages"]) - {"energymap.conf"}
    assert listed == {module_of(path.parent) for path in SOURCES}
