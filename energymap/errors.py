"""The error that stands for a user's mistake."""

from collections.abc import Collection
from math import inf
from numbers import Integral, Real


class InputError(ValueError):
    """A mistake in data or settings. The command prints its message without a traceback."""


def require_count(name: str, value: object, minimum: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}")


def require_positive(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < inf:
        raise InputError(f"{name} must be a positive number, not {value!r}")


def require_weight(name: str, value: object, below: float = inf) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < below:
        limit = "" if below == inf else f" and below {below:g}"
        raise InputError(f"{name} must be a number of at least 0{limit}, not {value!r}")


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
