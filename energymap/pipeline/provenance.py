"""Which code produced a result."""

import inspect
import platform
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import fields
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import energymap
from energymap.records import Record, fingerprint

PACKAGE = Path(energymap.__file__).parent
# These folders compute no numbers, so a change to them keeps trained models in the cache.
PRESENTATION = ("estimators", "pipeline", "report")


@cache
def source_digest(leave_out: tuple[str, ...] = ()) -> str:
    """A hash of the package's source: unlike its version, it changes with every edit."""
    paths = sorted(p for p in PACKAGE.rglob("*") if p.suffix in (".py", ".jinja"))
    kept = [p for p in paths if p.relative_to(PACKAGE).parts[0] not in leave_out]
    return fingerprint([path.read_text(encoding="utf-8") for path in kept])


def foreign_sources(value: Any) -> list[str]:
    """The source of every module outside the package that defines a record within `value`."""
    homes = {home for kind in _record_classes(value) for home in _foreign_homes(kind)}
    return sorted(_read_once(home) for home in homes)


def _foreign_homes(kind: type) -> list[str]:
    bases = [base for base in kind.__mro__ if base.__module__ not in ("builtins", "typing", "abc")]
    return [inspect.getfile(b) for b in bases if not b.__module__.startswith("energymap.")]


@cache
def _read_once(path: str) -> str:
    """An edit made during a sweep is not in the imported module, so it must not be in the key."""
    return Path(path).read_text(encoding="utf-8")


def _record_classes(value: Any) -> Iterator[type]:
    if isinstance(value, Record):
        yield type(value)
        value = [getattr(value, field.name) for field in fields(value) if field.init]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _record_classes(item)


@cache
def environment() -> dict[str, Any]:
    packages = {package.name: package.version for package in metadata.distributions()}
    return {
        "code": {"version": energymap.__version__, "commit": _commit(), "source": source_digest()},
        "python": platform.python_version(),
        "platform": platform.platform(),
        "packages": dict(sorted(packages.items(), key=lambda item: str(item[0]).lower())),
    }


def _commit() -> str | None:
    """Known only in a checkout. It ends in `-dirty` if there are uncommitted changes."""
    if not ((PACKAGE.parent / ".git").exists() and shutil.which("git")):
        return None
    command = ["git", "--no-optional-locks", "-C", str(PACKAGE)]
    commit, changes = (
        subprocess.run([*command, *words], capture_output=True, text=True).stdout.strip()
        for words in (["rev-parse", "HEAD"], ["status", "--porcelain"])
    )
    return (commit + ("-dirty" if changes else "")) or None
