"""Whether a trained energy can tell data from the space between them."""

from typing import Any

import torch
from torch import Tensor

from energymap.energies.matching import Network

# Far midpoints are easy: twenty steps on sprites reach 0.85, and their paths still fade.
LEAST_USEFUL_AUC = 0.9


def midpoint_scores(
    network: Network, held_out: Tensor, generator: torch.Generator
) -> dict[str, float]:
    """`midpoint_auc` is the chance that a midpoint of two held-out rows scores above a third."""
    count = len(held_out)
    like: dict[str, Any] = {"generator": generator, "device": held_out.device}
    first = torch.randint(count, (256,), **like)
    second = (first + torch.randint(1, count, (256,), **like)) % count
    midpoints = (held_out[first] + held_out[second]) / 2
    on, off = (torch.cat([network(b) for b in x.split(32)]) for x in (held_out, midpoints))
    return {"midpoint_auc": float(((off[:, None] - on).sign().mean() + 1) / 2)}


def verdict(scores: dict[str, float]) -> list[str]:
    auc = scores["midpoint_auc"]
    if auc >= LEAST_USEFUL_AUC:
        return []
    return [
        f"The energy learned nothing useful: it tells held-out data from midpoints with AUC "
        f"{auc:.2f} (0.5 is chance), so do not trust this map or its paths. Raise model.steps "
        "or use model=kde. Data that fill a convex region have no gaps to learn."
    ]
