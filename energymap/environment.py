"""Environment variables for libraries and child processes that take their settings no other way."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

# Holds --config-dir, from which a saved map may import its network.
TRUSTED_FOLDER = "ENERGYMAP_CONFIG_DIR"


@contextmanager
def environment_variables(values: Mapping[str, str]) -> Iterator[None]:
    """Set these, and afterwards undo every change to the environment, a library's included."""
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
