"""The stage cache. `<stage>/<key>/` holds a finished result, or the checkpoints towards one."""

import logging
import re
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from energymap import records
from energymap.errors import InputError

log = logging.getLogger(__name__)

KEY_LENGTH = 32


@dataclass
class Entry:
    folder: Path

    @property
    def stage(self) -> str:
        return self.folder.parent.name

    @property
    def result(self) -> Path:
        return self.folder / "result.safetensors"

    @property
    def checkpoints(self) -> Path:
        return self.folder / "checkpoints"

    def lock(self) -> FileLock:
        """The system releases it when its holder dies, so a killed job blocks nobody."""
        return FileLock(self.folder.with_suffix(".lock"))

    def size(self) -> int:
        total = 0
        for path in self.folder.rglob("*"):
            with suppress(FileNotFoundError):  # a running job replaced it
                total += path.stat().st_size if path.is_file() else 0
        return total


class Cache:
    def __init__(self, root: Path) -> None:
        self.root = root

    def fetch(
        self, stage: str, key: str, compute: Callable[[Path], Any], newer_than: float = 0
    ) -> tuple[Any, bool]:
        """The stored result and True, or else `compute(checkpoint folder)`, stored, and False."""
        entry = Entry(self.root / stage / key[:KEY_LENGTH])
        with _holding(entry):
            if entry.result.exists() and entry.result.stat().st_mtime > newer_than:
                try:
                    return records.read(entry.result), True
                except InputError as error:
                    log.warning("Computing %s again: %s", stage, error)
            entry.checkpoints.mkdir(parents=True, exist_ok=True)
            for leftover in entry.folder.glob(".partial-*"):
                leftover.unlink()
            value = compute(entry.checkpoints)
            records.write(value, entry.result)
            shutil.rmtree(entry.checkpoints, ignore_errors=True)
            return value, False

    def entries(self, stages: Collection[str] = ()) -> list[Entry]:
        """Only folders that look like ours, so a mistaken root puts no other file at risk."""
        found = map(Entry, sorted(self.root.glob("*/*/")))
        return [
            entry
            for entry in found
            if re.fullmatch(f"[0-9a-f]{{{KEY_LENGTH}}}", entry.folder.name)
            and (entry.result.is_file() or entry.checkpoints.is_dir())
            and (not stages or entry.stage in stages)
        ]

    def clear(self, stages: Collection[str] = ()) -> tuple[int, int]:
        """How many entries were removed, and how many were left because a job is using them."""
        removed = busy = 0
        for entry in self.entries(stages):
            try:
                with entry.lock().acquire(blocking=False):
                    shutil.rmtree(entry.folder)
                removed += 1
            except Timeout:
                busy += 1
        return removed, busy


@contextmanager
def _holding(entry: Entry) -> Iterator[None]:
    entry.folder.parent.mkdir(parents=True, exist_ok=True)
    lock = entry.lock()
    try:
        lock.acquire(timeout=2)
    except Timeout:
        log.info("Waiting for another job, which is computing the same %s stage", entry.stage)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
