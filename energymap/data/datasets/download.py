"""Where the files of named data sets live, and fetching those that are missing."""

import os
from dataclasses import dataclass
from pathlib import Path

from energymap.errors import InputError


def data_folder() -> Path:
    if chosen := os.environ.get("ENERGYMAP_DATA"):
        return Path(chosen).expanduser()
    import pooch

    return pooch.os_cache("energymap")


@dataclass(frozen=True)
class Remote:
    """One official file of a data set."""

    dataset: str
    url: str
    checksum: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def folder(self, path: str | None) -> Path:
        return data_folder() / self.dataset if path is None else Path(path).expanduser()

    def locate(self, path: str | None = None) -> Path:
        """The user's copy (`path` is the file or its folder), or else ours, fetched if missing."""
        folder = self.folder(path)
        if path is not None and folder.is_file():
            return folder
        file = folder / self.name
        if file.is_file():
            return file
        if path is not None:
            missing = f"holds no {self.name}" if folder.is_dir() else "does not exist"
            raise InputError(f"dataset.path={path} {missing}")
        self._download(file)
        return file

    def _download(self, file: Path) -> None:
        import pooch
        from filelock import FileLock

        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            # pooch gives the file its name only once the checksum holds. The lock saves
            # parallel jobs from each fetching it.
            with FileLock(file.with_name(f".{file.name}.lock")):
                if not file.is_file():
                    pooch.retrieve(
                        self.url, self.checksum, file.name, file.parent, progressbar=True
                    )
        except (OSError, ValueError) as error:
            raise InputError(
                f"could not download {self.name}: {error}\nFetch {self.url} yourself and put it "
                f"at {file}, or name a copy with dataset.path."
            ) from error
