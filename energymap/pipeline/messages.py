"""What the user reads: the console, each job's log, and errors without tracebacks."""

import errno
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from energymap.errors import InputError
from energymap.pipeline.config.schemas import explain
from energymap.report.compare.runs import LOG_FILE


def short_message(error: BaseException) -> str | None:
    """The cause of an error that the user can mend. None means a fault that needs a traceback."""
    if isinstance(error, OmegaConfBaseException):
        return explain(error)
    if isinstance(error, HydraException):
        # Hydra goes on to list its search path, or to suggest adding a mistyped key with `+`.
        own = re.split(r"\n(Config search path:|To append to)", str(error))[0].strip()
        cause = error.__cause__ and short_message(error.__cause__)
        return f"{own}\n{cause}" if cause and cause not in own else own
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"the disk is full ({error.strerror}). Earlier results are whole: free some space, "
            "perhaps with `energymap cache clear`, and run the same command to go on."
        )
    if isinstance(error, InputError | OSError | YAMLError):
        return str(error)
    return None


@contextmanager
def job_log(folder: Path, prefix: str) -> Iterator[None]:
    """Send the package's messages to the console, and with any traceback to the job's log."""
    console = logging.StreamHandler(sys.stderr)
    console.setFormatter(logging.Formatter(f"{prefix}%(message)s"))
    console.setLevel(logging.INFO)
    file = logging.FileHandler(folder / LOG_FILE, encoding="utf-8")
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    file.handleError = lambda record: None  # type: ignore[method-assign]  # on a full disk
    logger = logging.getLogger("energymap")
    before = logger.handlers, logger.propagate, logger.level
    logger.handlers, logger.propagate = [console, file], False
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.handlers, logger.propagate = before[:2]
        logger.setLevel(before[2])
        with suppress(OSError):
            file.close()
