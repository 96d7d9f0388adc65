"""run.json, the record that each job keeps of itself, and finding it under folders."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from energymap.errors import InputError
from energymap.records import replacing

FILE = "run.json"
CONFIG_FILE = "config.yaml"
# A job in a folder that holds an earlier result keeps its record here, until it has its own.
ATTEMPT = "attempt.json"


@dataclass
class Run:
    path: Path
    name: str
    group: str | None = None
    job: int = 0
    launched: float = 0.0  # Unix time, equal for the jobs of one command
    # unfinished (running, or killed), finished, stopped (by `stages`), interrupted or failed
    status: str = "unfinished"
    error: str | None = None
    choices: dict[str, str] = field(default_factory=dict)  # the option of each group
    settings: dict[str, Any] = field(default_factory=dict)  # what the result depends on
    overrides: list[str] = field(default_factory=list)
    directory: str = ""  # where the command ran
    data: str | None = None  # the fingerprint of the loaded data set
    features: list[str] = field(default_factory=list)  # its feature columns, if a table
    settled: dict[str, Any] = field(default_factory=dict)  # options that a file's content decided
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)
    scores: dict[str, float | None] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    environment: dict[str, Any] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return self.path.parent

    def save(self) -> None:
        content = {key: value for key, value in asdict(self).items() if key != "path"}
        with replacing(self.path) as partial:
            partial.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def open(cls, folder: Path, file: str = FILE) -> "Run":
        try:
            return cls(folder / file, **json.loads((folder / file).read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"{folder} is not a run's folder: {error}") from error


def find_runs(folders: Iterable[Path]) -> list[Run]:
    """Every run in or under the folders, oldest first."""
    found: dict[Path, Path] = {}
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"there is no folder {folder}")
        found |= {path.resolve(): path for file in (FILE, ATTEMPT) for path in folder.rglob(file)}
    runs = [Run.open(path.parent, path.name) for path in found.values()]
    return sorted(runs, key=lambda run: (run.launched, run.job))
