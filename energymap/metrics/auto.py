"""The default metric, which suits the energy."""

from dataclasses import dataclass

import numpy as np

from energymap.context import Context
from energymap.energies.knn import NeighbourEnergy
from energymap.metrics.barrier import Barrier
from energymap.metrics.forms import EnergyMetric, Form, Function
from energymap.metrics.valley import Valley


@dataclass(eq=False)
class AutoMetric(Form):
    """The valley for the default energy. Any other drifts along the data, and gets the barrier."""

    measure: str = "euclidean"

    def calibrate(
        self, energy: Function, points: np.ndarray, seed: int, context: Context
    ) -> EnergyMetric:
        form = Valley() if isinstance(energy, NeighbourEnergy) else Barrier()
        return form.calibrate(energy, points, seed, context)
