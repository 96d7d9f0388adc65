"""run.json, the record that each job keeps of itself, and finding it under folders."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from energymap.errors import InputError
from energymap.records import replacing

FILE = "run.json"


@dataclass
class Run:
    folder: Path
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
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)
    scores: dict[str, float | None] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    environment: dict[str, Any] = field(default_factory=dict)

    def save(self) -> None:
        content = {key: value for key, value in asdict(self).items() if key != "folder"}
        with replacing(self.folder / FILE) as partial:
            partial.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def open(cls, folder: Path) -> "Run":
        try:
            return cls(folder, **json.loads((folder / FILE).read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"{folder} is not a run's folder: {error}") from error


def find_runs(folders: Iterable[Path]) -> list[Run]:
    """Every run in or under the folders, oldest first."""
    found = {}
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"there is no folder {folder}")
        found |= {path.parent.resolve(): path.parent for path in folder.rglob(FILE)}
    return sorted(map(Run.open, found.values()), key=lambda run: (run.launched, run.job))
