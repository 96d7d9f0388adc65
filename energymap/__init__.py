"""Geometric dimensionality reduction along the geodesics of an energy."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Imported on first use, so that `energymap --help` does not wait for torch.
_HOMES = {
    "DualAutoencoder": "energymap.estimators.dual_autoencoder",
    "EnergyMap": "energymap.estimators.energy_map",
    "annotate": "energymap.estimators.anndata",
    "geodesics": "energymap.geometry.geodesics",
}
__all__ = ["DualAutoencoder", "EnergyMap", "annotate", "geodesics"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'energymap' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
