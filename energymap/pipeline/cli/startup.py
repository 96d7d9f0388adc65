"""A quicker start for the command."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Keep the garbage collector off the libraries' objects, which cost it a third of a start."""
    if "torch" in sys.modules:  # within another program, whose objects are not ours to keep
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)  # those imported later, too
