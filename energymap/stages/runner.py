"""The runner through which a sequence calls its stages."""

from collections.abc import Callable
from typing import Any, TypeVar

from energymap.context import Context

T = TypeVar("T")


class Runner:
    """Calls each stage. The command's subclass adds the cache, timings and W&B.

    A stage is a function `stage(context, **inputs)`. Its result depends on its inputs alone,
    and both are values that a record can hold.
    """

    def __init__(self, context: Context | None = None) -> None:
        self.context = context or Context()

    def __call__(self, name: str, stage: Callable[..., T], /, **inputs: Any) -> T:
        return stage(self.context, **inputs)
