"""Extended Yale B (Georghiades, Belhumeur and Kriegman 2001), in Deng Cai's 32 x 32 version."""

from dataclasses import dataclass

import numpy as np

from energymap.data.datasets.download import Remote
from energymap.data.datasets.labelled import ImagesWithLabels, LabelledImages
from energymap.data.loading import reading
from energymap.errors import InputError, require_count

FILE = Remote(
    "yaleb",
    "http://www.cad.zju.edu.cn/home/dengcai/Data/YaleB/YaleB_32x32.mat",
    "sha256:3fbbda4eb781b9bb28025189677b6727706e114eb0215bbfd718f1f4fcb54b99",
)


@dataclass(eq=False)
class YaleB(LabelledImages):
    # There is no official split: the seed draws so many training faces of each subject.
    train_per_subject: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("dataset.train_per_subject", self.train_per_subject)

    def read(self, split: str, seed: int) -> ImagesWithLabels:
        from scipy.io.matlab import MatReadError, loadmat

        file = FILE.locate(self.path)
        with reading(file, "Yale B", KeyError, IndexError, MatReadError):
            content = loadmat(file)
            images = content["fea"].astype(np.uint8).reshape(-1, 1, 32, 32).swapaxes(2, 3)
            subjects = content["gnd"].ravel()
        random = np.random.default_rng(seed)
        train = np.zeros(len(subjects), bool)
        for subject in np.unique(subjects):
            faces = np.flatnonzero(subjects == subject)
            if len(faces) <= self.train_per_subject:
                raise InputError(
                    f"dataset.train_per_subject must be under {len(faces)} for subject {subject}"
                )
            train[random.choice(faces, self.train_per_subject, replace=False)] = True
        rows = train if split == "train" else ~train
        return ImagesWithLabels(images[rows], subjects[rows])
