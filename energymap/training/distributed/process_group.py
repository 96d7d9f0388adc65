"""The processes that share one job, and the messages between them.

Rank 0 leads: it alone reads the data, uses the cache and writes results. The others follow: they
wait to be sent a stage, and do their share of it.
"""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import torch.distributed as dist

from energymap.errors import InputError

# Followers wait for as long as the leader works alone.
PATIENCE = timedelta(days=30)
# Set for followers that the leader started itself.
MEETING_PLACE = "ENERGYMAP_MEETING_PLACE"


@dataclass
class Place:
    """Where this process stands among those that were started for the job."""

    rank: int = 0
    local_rank: int = 0
    size: int = 1

    @classmethod
    def from_environment(cls) -> "Place":
        for names in (
            ("RANK", "LOCAL_RANK", "WORLD_SIZE"),  # torchrun
            ("SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS"),  # srun
        ):
            if all(name in os.environ for name in names):
                return cls(*(int(os.environ[name]) for name in names))
        return cls()


class Team:
    """A joined process group. Lightning's DDP runs over the same one."""

    def __init__(self, place: Place, accelerator: str, address: str) -> None:
        self.place = place
        if accelerator == "cuda":
            torch.cuda.set_device(place.local_rank)
        backend = "nccl" if accelerator == "cuda" else "gloo"
        dist.init_process_group(backend, address, rank=place.rank, world_size=place.size)
        self._messages = dist.new_group(backend="gloo", timeout=PATIENCE)

    def share(self, value: Any = None) -> Any:
        """The leader's value, on every rank."""
        box = [value]
        dist.broadcast_object_list(box, src=0, group=self._messages)
        return box[0]

    def gather(self, value: Any) -> list[Any]:
        """Every rank's value, on every rank."""
        values = [None] * self.place.size
        dist.all_gather_object(values, value, group=self._messages)
        return values

    def leave(self) -> None:
        del self._messages
        dist.destroy_process_group()


def join(place: Place, accelerator: str) -> Team:
    """Join processes that something else started: a leader, torchrun or srun."""
    if MEETING_PLACE in os.environ:
        threading.Thread(target=_end_with_leader, daemon=True).start()
        return Team(place, accelerator, os.environ[MEETING_PLACE])
    if {"MASTER_ADDR", "MASTER_PORT"} <= os.environ.keys():
        return Team(place, accelerator, "env://")
    from pytorch_lightning.plugins.environments import SLURMEnvironment

    if not SLURMEnvironment.detect():
        raise InputError("several processes need MASTER_ADDR and MASTER_PORT to find each other")
    slurm = SLURMEnvironment(auto_requeue=False)
    return Team(place, accelerator, f"tcp://{slurm.main_address}:{slurm.main_port}")


@contextmanager
def start(size: int, accelerator: str, follower: list[str]) -> Iterator[Team]:
    """Lead `size - 1` copies of the command `follower` on this machine.

    They meet through a private file and talk over loopback, so no port is open to the network.
    """
    with ExitStack() as stack:
        store = Path(stack.enter_context(tempfile.TemporaryDirectory()), "store")
        address = f"file://{store}"
        loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
        interfaces = dict.fromkeys(["GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"], loopback)
        stack.enter_context(patch.dict(os.environ, interfaces))
        shared = {
            MEETING_PLACE: address,
            "WORLD_SIZE": str(size),
            "OMP_NUM_THREADS": str(threads_each(size)),
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        processes = []
        for rank in range(1, size):
            environment = os.environ | shared | dict.fromkeys(["RANK", "LOCAL_RANK"], str(rank))
            # Its own session keeps Ctrl-C from it: it ends when the leader does.
            process = subprocess.Popen(
                follower, env=environment, stdin=subprocess.PIPE, start_new_session=True
            )
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        while not store.exists():  # torch would wait half an hour for a dead process
            if any(process.poll() is not None for process in processes):
                raise RuntimeError("another process of this job ended while starting")
            time.sleep(0.05)
        team = Team(Place(size=size), accelerator, address)
        stack.callback(team.leave)
        try:
            yield team
        except BaseException:
            for process in processes:  # before they report the lost connection
                process.kill()
            raise


def threads_each(processes: int) -> int:
    return max(1, torch.get_num_threads() // processes)


def _end_with_leader() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the leader is gone, even after SIGKILL
    os._exit(1)
