"""MNIST (LeCun and Cortes) and Fashion-MNIST (Zalando), which share the IDX format."""

import gzip
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from energymap.data.datasets.download import Remote
from energymap.data.datasets.labelled import ImagesWithLabels, LabelledImages
from energymap.data.loading import reading


def _files(dataset: str, address: str, *checksums: str) -> tuple[Remote, ...]:
    names = [f"{s}-{kind}" for s in ("train", "t10k") for kind in ("images-idx3", "labels-idx1")]
    return tuple(
        Remote(dataset, f"{address}/{name}-ubyte.gz", f"md5:{checksum}")
        for name, checksum in zip(names, checksums, strict=True)
    )


@dataclass(eq=False)
class MNIST(LabelledImages):
    FILES: ClassVar[tuple[Remote, ...]] = _files(
        "mnist",
        "https://ossci-datasets.s3.amazonaws.com/mnist",
        "f68b3c2dcbeaaa9fbdd348bbdeb94873",
        "d53e105ee54ea40749a09fcbcd1e9432",
        "9fb629c4189551a2d022fa330f9573f3",
        "ec29112dd5afa0611ce80d1b7f02629c",
    )

    def read(self, split: str, seed: int) -> ImagesWithLabels:
        self.require_folder()
        images, labels = map(self._idx, self.FILES[:2] if split == "train" else self.FILES[2:])
        return ImagesWithLabels(images[:, None], labels)

    def _idx(self, remote: Remote) -> np.ndarray:
        file = remote.locate(self.path)
        with reading(file, "an IDX file", IndexError):
            data = gzip.decompress(file.read_bytes())
            shape = np.frombuffer(data, ">u4", count=data[3], offset=4)
            return np.frombuffer(data, np.uint8, offset=4 + shape.nbytes).reshape(shape)


@dataclass(eq=False)
class FashionMNIST(MNIST):
    FILES: ClassVar[tuple[Remote, ...]] = _files(
        "fashion_mnist",
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
        "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "25c81989df183df01b3e8a0aad5dffbe",
        "bef4ecab320f06d8554ea6380940ec79",
        "bb300cfdad3c16e7a12a480ee83cd310",
    )
