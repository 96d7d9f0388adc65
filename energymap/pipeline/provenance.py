"""Which code produced a result."""

import platform
import shutil
import subprocess
from functools import cache
from importlib import metadata
from typing import Any

import energymap
from energymap.pipeline.cache.sources import PACKAGE, package_digest


@cache
def environment() -> dict[str, Any]:
    described = (package.metadata for package in metadata.distributions())  # each access parses
    packages = {about["Name"]: about["Version"] for about in described}
    return {
        "code": {"version": energymap.__version__, "commit": _commit(), "source": package_digest()},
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
