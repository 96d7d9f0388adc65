"""run.json, the record that each job keeps of itself, and finding it under folders."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from energymap.errors import InputError
from energymap.records import replacing

FILE = "run.json"
CONFIG_FILE = "config.yaml"
LOG_FILE = "run.log"
# A job in a folder that holds an earlier result keeps its record here, until it has its own.
ATTEMPT = "attempt.json"
# A sweep lists its jobs here until all have started, so that a killed one can name the others.
PLAN = "planned_jobs.json"
NOT_STARTED = "not started"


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
    contents: dict[str, str] = field(default_factory=dict)  # a hash for settings that name files
    colour: str | None = None  # the column of embedding.csv that colours the map

    @property
    def folder(self) -> Path:
        return self.path.parent

    def file(self, name: str) -> Path | None:
        """A file that this run wrote. A later attempt shares only the log with the folder's run."""
        own = name in self.files and self.path.name == FILE and self.status == "finished"
        logged = name == LOG_FILE and self.status != NOT_STARTED
        return self.folder / name if (own or logged) and (self.folder / name).is_file() else None

    def save(self) -> None:
        _write(self._content(), self.path)

    @classmethod
    def open(cls, folder: Path, file: str = FILE) -> "Run":
        try:
            return cls(folder / file, **_read(folder / file))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"{folder} is not a run's folder: {error}") from error

    def _content(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "path"}


def find_runs(folders: Iterable[Path]) -> list[Run]:
    """Every readable run in or under the folders that has started, oldest first."""
    return [run for run in survey(folders)[0] if run.status != NOT_STARTED]


def survey(folders: Iterable[Path]) -> tuple[list[Run], list[Path]]:
    """The runs, oldest first and with the jobs that never started, and the unreadable records."""
    found: dict[Path, Path] = {}
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"there is no folder {folder}")
        paths = (path for path in folder.rglob("*.json") if path.name in (FILE, ATTEMPT, PLAN))
        found |= {path.resolve(): path for path in paths}
    runs, unreadable = [], []
    for path in sorted(found.values()):
        try:
            content = _read(path)
            held = [Run(path, **each) for each in (content if path.name == PLAN else [content])]
            if not all("seed" in run.settings for run in held):
                raise ValueError("another program's file")
            runs += held
        except (OSError, ValueError, TypeError):
            unreadable.append(path)
    started = {(run.launched, run.job) for run in runs if run.status != NOT_STARTED}
    runs = [r for r in runs if r.status != NOT_STARTED or (r.launched, r.job) not in started]
    return sorted(runs, key=lambda run: (run.launched, run.job)), unreadable


def save_plan(jobs: list[Run], folder: Path) -> None:
    _write(
        [replace(job, status=NOT_STARTED, environment={})._content() for job in jobs], folder / PLAN
    )


def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _write(content: Any, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
