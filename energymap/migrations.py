"""From each stored format to the next. A migration rewrites a file's JSON tree and arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]


# Fields of format 1 that nothing reads any more.
_DROPPED = {
    "Graph": ["vetoed"],
    "NeighbourEmbedding": ["bending"],
    "Routing": ["costs"],
    "StressLayout": ["fixed", "steps"],
}


def _from_format_1(tree: Any, arrays: Arrays) -> Any:
    """Format 1 named the package's records by module."""
    if isinstance(tree, list):
        return [_from_format_1(item, arrays) for item in tree]
    if not isinstance(tree, dict):
        return tree
    tree = {key: _from_format_1(item, arrays) for key, item in tree.items()}
    if tree.keys() == {"record", "fields"} and str(tree["record"]).startswith("energymap."):
        tree["record"] = tree["record"].rpartition(":")[2]
        for name in _DROPPED.get(tree["record"], []):
            tree["fields"].pop(name)
        if tree["fields"].get("measure") == "surface":
            tree["fields"]["measure"] = "euclidean"
    return tree


MIGRATIONS: dict[int, Callable[[Any, Arrays], Any]] = {1: _from_format_1}
