import signal
from pathlib import Path

import numpy as np
import pytest

from energymap.stages.fitted import FittedMap

NETWORK = "model=trial_network"
TWO_BATCHES = "refine=trial", "route.anchors=24"


def weights(result):
    return FittedMap.load(result.run.folder / "model").energy.weights


@pytest.mark.slow
def test_sigkill_in_training_then_in_refinement_ends_as_an_unbroken_run(command, tally):
    words = NETWORK, *TWO_BATCHES
    assert command.apart(*words, DIE_AT="check 3", DIE_OF="SIGKILL").code == -signal.SIGKILL
    assert command.apart(*words, DIE_AT="batch 2", DIE_OF="SIGKILL").code == -signal.SIGKILL
    resumed = command(*words)
    # Of four checks and two batches, only the one under way was done twice.
    assert (len(tally("check")), len(tally("batch"))) == (5, 3)

    unbroken = command(*words, "cache=other")
    np.testing.assert_equal(weights(resumed), weights(unbroken))
    assert resumed.embedding() == unbroken.embedding()
    assert not list(Path("outputs/cache").rglob("checkpoints"))


@pytest.mark.parametrize(("name", "code"), [("SIGTERM", 143), ("SIGINT", 130)])
@pytest.mark.parametrize(("stage", "moment"), [("train", "check 2"), ("refine", "batch 2")])
def test_a_signal_ends_the_whole_sweep_with_nothing_marked_complete(
    command, monkeypatch, name, code, stage, moment
):
    # A shell starts background jobs with Ctrl-C ignored, and the command would respect that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setenv("DIE_AT", moment)
    monkeypatch.setenv("DIE_OF", name)
    try:
        result = command("-m", NETWORK, *TWO_BATCHES, "seed=0,1")
    finally:
        signal.signal(signal.SIGINT, inherited)
    assert (result.code, result.run.status) == (code, "interrupted")
    assert not (result.run.folder / "embedding.csv").exists()
    assert not list(Path("outputs/cache", stage).glob("*/result*"))
    assert list(Path("outputs/cache", stage).glob("*/checkpoints/*"))
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
