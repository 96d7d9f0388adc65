"""The hash of a file's content, read once for as long as the file is unchanged."""

import hashlib
from functools import cache
from pathlib import Path


def file_digest(file: Path) -> str:
    status = file.stat()
    return _digest(file.resolve(), status.st_size, status.st_ctime_ns, status.st_mtime_ns)


@cache
def _digest(file: Path, *version: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
