"""The processes that share one job: Fabric's DDP, and Python objects sent between them."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from lightning_fabric import Fabric
from lightning_fabric.plugins.collectives import TorchCollective

from energymap.environment import environment_variables
from energymap.errors import InputError
from energymap.training.distributed import cluster
from energymap.training.distributed.hardware import Hardware
from energymap.training.fabric import launched_fabric


class ProcessGroup:
    def __init__(self, fabric: Fabric) -> None:
        self.fabric = fabric
        # Not `fabric.broadcast`, whose NCCL would keep a GPU busy, and time out, while rank 0
        # works alone.
        self._objects = TorchCollective().create_group(backend="gloo", timeout=timedelta(days=30))

    def broadcast(self, value: Any = None) -> Any:
        """Rank 0's value, on every rank."""
        return self._objects.broadcast_object_list([value], src=0)[0]

    def all_gather(self, value: Any = None) -> list[Any]:
        """Every rank's value, on every rank."""
        return self._objects.all_gather_object([None] * self.fabric.world_size, value)


@contextmanager
def join(hardware: Hardware, store: str | None = None) -> Iterator[ProcessGroup]:
    """Meet the other processes through the file `store`, or else where torchrun or srun says."""
    variables, kind = cluster.torchrun_variables(), hardware.device_type()
    if not store and not {"MASTER_ADDR", "MASTER_PORT"} <= variables.keys():
        raise InputError("several processes need MASTER_ADDR and MASTER_PORT to find each other")
    with environment_variables(variables):
        if store:
            place: Any = {"rank": cluster.rank(), "world_size": hardware.processes}
            dist.init_process_group("nccl" if kind == "cuda" else "gloo", store, **place)
        threads, precision = torch.get_num_threads(), hardware.training_precision()
        fabric = launched_fabric(kind, hardware.devices, hardware.num_nodes, precision)
        torch.set_num_threads(threads)  # Fabric divides them, but rank 0 mostly works alone
        group = ProcessGroup(fabric)
        try:
            yield group
        finally:
            # gloo's threads need the GIL to free the last message, and torch 2.4 keeps it while
            # it joins them. The pause lets them finish first.
            time.sleep(0.1)
            dist.destroy_process_group()


@contextmanager
def start(hardware: Hardware, command: list[str]) -> Iterator[ProcessGroup]:
    """Be rank 0, with `command STORE` as each of this machine's other ranks.

    Fabric's launchers would run the whole command line again, or start new processes for each
    stage, and they listen on every interface. These meet through a private file and on loopback.
    """
    with ExitStack() as stack:
        store = Path(stack.enter_context(tempfile.TemporaryDirectory()), "store")
        loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
        shared = dict.fromkeys(["GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"], loopback)
        shared |= {"WORLD_SIZE": str(hardware.processes), "RANK": "0", "LOCAL_RANK": "0"}
        stack.enter_context(environment_variables(shared))
        inherited = os.environ | {
            "OMP_NUM_THREADS": str(hardware.threads_each()),
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        processes = []
        for rank in range(1, hardware.processes):
            process = subprocess.Popen(
                [*command, f"file://{store}"],
                env=inherited | dict.fromkeys(["RANK", "LOCAL_RANK"], str(rank)),
                stdin=subprocess.PIPE,  # for `end_with_parent`
                start_new_session=True,  # out of Ctrl-C's reach
            )
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        while not store.exists():  # torch would wait half an hour for a dead process
            if any(process.poll() is not None for process in processes):
                raise RuntimeError("another process of this job ended while starting")
            time.sleep(0.05)
        with join(hardware, f"file://{store}") as group:
            try:
                yield group
            except BaseException:
                for process in processes:  # before they report the lost connection
                    process.kill()
                raise


def end_with_parent() -> None:
    """In a process that `start` started: exit once rank 0 is gone, even if it was killed."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
