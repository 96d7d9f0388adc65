"""SIGTERM and Ctrl-C as one exception, which Hydra does not swallow."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

SIGNALS = (signal.SIGINT, signal.SIGTERM)

_received: list[int] = []


class Interrupted(SystemExit):
    """Exits with the shell's code for the signal: 130 for Ctrl-C, 143 for SIGTERM."""


def _interrupt(number: int, frame: Any) -> None:
    _received.append(number)
    raise Interrupted(128 + number)


def raise_if_interrupted() -> None:
    """Raise again, in case the signal landed in code that discards exceptions."""
    if _received:
        raise Interrupted(128 + _received[0])


def install(handlers: dict[signal.Signals, Any]) -> None:
    if threading.current_thread() is threading.main_thread():
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def interruptible() -> Iterator[None]:
    """Take over the signals, unless another handles them, as submitit does in order to requeue."""
    defaults = (signal.SIG_DFL, signal.default_int_handler)
    free = {n: handler for n in SIGNALS if (handler := signal.getsignal(n)) in defaults}
    install(dict.fromkeys(free, _interrupt))
    try:
        yield
    except Exception:
        raise_if_interrupted()  # the error is only the signal's effect
        raise
    finally:
        install(free)
        if free:
            _received.clear()
