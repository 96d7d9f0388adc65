"""Two CPU processes, on loopback."""

import os
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch.distributed as dist

from energymap.context import Context
from energymap.pipeline.workers import Workers
from energymap.report.compare.runs import find_runs
from energymap.stages.fitted import FittedMap
from energymap.training.distributed.hardware import Hardware

pytestmark = pytest.mark.slow
TWO = "trainer=cpu", "trainer.devices=2"


def saved(run):
    assert run.status == "finished"
    return FittedMap.load(run.folder / "model")


def test_seven_pairs_then_one_pair_have_the_lengths_of_one_process(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent / "own")
    from trials import batch_size, pair_lengths

    with Workers(Hardware("cpu", devices=2)) as workers:

        def shared(pairs):
            found = workers.run("refine", pair_lengths, {"pairs": pairs}, tmp_path, print)
            return list(zip(*found, strict=True))

        lengths, processes = shared(7)
        assert lengths == pytest.approx([length for length, _ in pair_lengths(Context(), 7)])
        assert len(set(processes)) == 2
        assert shared(1)[0] == pytest.approx([pair_lengths(Context(), 1)[0][0]])
        # Resuming with one batch left gives a process nothing to do.
        min(tmp_path.iterdir()).unlink()
        assert shared(7)[0] == lengths
        assert workers.run("refine", batch_size, {}, tmp_path / "other", print) == 9
    assert not dist.is_initialized()
    with pytest.raises(ProcessLookupError):
        os.kill(processes[1], 0)


def test_sigterm_ends_both_processes_and_the_run_resumes(command, tally):
    words = "model=trial_network", "stages=[train]"
    stopped = command.apart(*words, *TWO, DIE_AT="check 3", DIE_OF="SIGTERM")
    assert (stopped.code, stopped.run.status) == (143, "interrupted")
    assert "Traceback" not in stopped.err
    (leader, _), (follower, _) = tally("check")[:2]
    assert leader != follower

    resumed, unbroken = (command(words[0], *TWO, f"cache={c}") for c in ("outputs/cache", "other"))
    np.testing.assert_equal(saved(resumed.run).energy.weights, saved(unbroken.run).energy.weights)
    assert command(*words).computed == [["train"]]  # one process is not served the result of two


def test_two_nodes_started_from_outside_write_one_folder(command, tally):
    words = "refine=trial", "route.anchors=24"
    # As torchrun's agent does, host the store through which they meet.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        store = dist.TCPStore("127.0.0.1", port, is_master=True, master_listen_fd=listener.detach())
    environment = os.environ | {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(store.port),
        "TORCHELASTIC_USE_AGENT_STORE": "True",
        "GLOO_SOCKET_IFNAME": socket.if_indextoname(1),
    }
    by_torchrun = {"RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": "2"}
    by_srun = {"SLURM_PROCID": "1", "SLURM_LOCALID": "0", "SLURM_STEP_NUM_TASKS": "2"}
    by_srun |= {"SLURM_NTASKS": "2", "SLURM_JOB_NAME": "interactive"}  # srun -n 2, within salloc
    line = command.line(*words, "trainer=cpu", "trainer.num_nodes=2")
    nodes = [subprocess.Popen(line, env=environment | ranks) for ranks in (by_torchrun, by_srun)]
    assert [node.wait(600) for node in nodes] == [0, 0]
    assert {int(process) for process, _ in tally("batch")} == {node.pid for node in nodes}
    assert len(list(Path("outputs/runs").iterdir())) == 1

    (run,) = find_runs([Path()])
    alone = command(*words, "cache=other").run
    np.testing.assert_allclose(saved(run).distances(), saved(alone).distances(), rtol=1e-6)
