"""Which of a job's processes this one is, if torchrun or srun started several."""

import os

# Each of torchrun's variables, and srun's for the same. Lightning's own reading of SLURM refuses
# `srun -n`, ignores `salloc`, and takes a batch script's allocation for running processes.
_FROM_SRUN = {
    "RANK": "SLURM_PROCID",
    "LOCAL_RANK": "SLURM_LOCALID",
    "WORLD_SIZE": "SLURM_STEP_NUM_TASKS",
}


def rank() -> int:
    return int(_ranks().get("RANK", 0))


def world_size() -> int:
    return int(_ranks().get("WORLD_SIZE", 1))


def torchrun_variables() -> dict[str, str]:
    """The ranks, and where the processes meet: by default on the first node of srun's step."""
    from lightning_fabric.plugins.environments import SLURMEnvironment

    variables = _ranks()
    if nodes := os.environ.get("SLURM_STEP_NODELIST") or os.environ.get("SLURM_NODELIST"):
        job, step = (int(os.environ.get(name, 0)) for name in ("SLURM_JOB_ID", "SLURM_STEP_ID"))
        variables["MASTER_ADDR"] = SLURMEnvironment.resolve_root_node_address(nodes)
        # Jobs, and steps of one job, that share a node get different ports.
        variables["MASTER_PORT"] = str(15000 + (100 * job + step) % 14983)
    return variables | {k: os.environ[k] for k in ("MASTER_ADDR", "MASTER_PORT") if k in os.environ}


def _ranks() -> dict[str, str]:
    for names in (_FROM_SRUN.keys(), _FROM_SRUN.values()):
        if all(name in os.environ for name in names):
            return {key: os.environ[name] for key, name in zip(_FROM_SRUN, names, strict=True)}
    return {}
