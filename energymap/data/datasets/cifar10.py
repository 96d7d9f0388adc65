"""CIFAR-10 (Krizhevsky, Nair and Hinton), from the binary version's archive or its batches."""

import tarfile
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from energymap.data.datasets.download import Remote
from energymap.data.datasets.labelled import ImagesWithLabels, LabelledImages
from energymap.data.loading import reading

FILE = Remote(
    "cifar10",
    "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
    "sha256:c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
)
BATCHES = {"train": [f"data_batch_{i}.bin" for i in range(1, 6)], "test": ["test_batch.bin"]}


@dataclass(eq=False)
class CIFAR10(LabelledImages):
    def read(self, split: str, seed: int) -> ImagesWithLabels:
        names, home = BATCHES[split], FILE.folder(self.path)
        for folder in (home, home / "cifar-10-batches-bin"):
            if all((folder / name).is_file() for name in names):
                with reading(folder, "CIFAR-10"):
                    return _parse([(folder / name).read_bytes() for name in names])
        file = FILE.locate(self.path)
        with reading(file, "CIFAR-10's binary version", KeyError), tarfile.open(file) as archive:
            batches = {
                name: stream.read()
                for member in archive
                if (name := PurePosixPath(member.name).name) in names
                and (stream := archive.extractfile(member))
            }
            return _parse([batches[name] for name in names])


def _parse(batches: list[bytes]) -> ImagesWithLabels:
    records = np.frombuffer(b"".join(batches), np.uint8).reshape(-1, 1 + 3 * 32 * 32)
    return ImagesWithLabels(records[:, 1:].reshape(-1, 3, 32, 32), records[:, 0])
