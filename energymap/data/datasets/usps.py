"""USPS digits (Hull 1994), in LIBSVM's text format."""

from dataclasses import dataclass

from energymap.data.datasets.download import Remote
from energymap.data.datasets.labelled import ImagesWithLabels, LabelledImages
from energymap.data.loading import reading

_ADDRESS = "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multiclass"
FILES = {
    "train": Remote("usps", f"{_ADDRESS}/usps.bz2", "md5:ec16c51db3855ca6c91edd34d0e9b197"),
    "test": Remote("usps", f"{_ADDRESS}/usps.t.bz2", "md5:8ea070ee2aca1ac39742fdd1ef5ed118"),
}


@dataclass(eq=False)
class USPS(LabelledImages):
    def read(self, split: str, seed: int) -> ImagesWithLabels:
        from sklearn.datasets import load_svmlight_file

        self.require_folder()
        file = FILES[split].locate(self.path)
        with reading(file, "LIBSVM text"):
            pixels, classes = load_svmlight_file(file, n_features=256, zero_based=False)
        # The file's values lie in [-1, 1], and its classes count from 1.
        images = ((pixels.toarray() + 1) / 2).clip(0, 1)
        return ImagesWithLabels(images.reshape(-1, 1, 16, 16), classes - 1)
