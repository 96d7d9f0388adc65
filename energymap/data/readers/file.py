"""`dataset=file`: a user's table, arrays or folder of images."""

from dataclasses import dataclass
from typing import Any

from energymap.data.dataset import Dataset
from energymap.data.readers.content import FileOptions


@dataclass(eq=False)
class File(FileOptions):
    def load(self, seed: int, fitted: Any = None) -> Dataset:
        """`fitted` is a saved model's `Preparation`, which the rows get in place of their own."""
        # pandas and the readers are slow to import, and listing the options needs neither.
        from energymap.data.readers.assembly import assemble

        return assemble(self, seed, fitted)
