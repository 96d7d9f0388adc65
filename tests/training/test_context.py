import pytest
import torch

from energymap.context import Context
from energymap.errors import InputError
from energymap.training.distributed import cluster
from energymap.training.distributed.context import StageContext
from energymap.training.distributed.hardware import Hardware

CPU = Hardware("cpu", precision="bf16-mixed", progress=False)


def test_a_second_attempt_does_only_the_batches_that_are_missing_or_damaged(tmp_path):
    done = []

    def attempt(fails_at=None):
        def work(batch):
            if batch == fails_at:
                raise MemoryError
            done.append(batch)
            return batch**2

        context = StageContext(CPU, tmp_path)
        return context.map(lambda batch: -batch, 5, "same"), context.map(work, 5, "same")

    with pytest.raises(MemoryError):
        attempt(fails_at=3)
    for path in tmp_path.glob("*-1.*"):
        path.write_bytes(b"damaged")
    assert attempt() == ([0, -1, -2, -3, -4], [0, 1, 4, 9, 16])
    assert done == [0, 1, 2, 1, 3, 4]


def test_batches_keep_their_gradients_and_precision_and_may_nest():
    context = StageContext(CPU)

    def work(batch):
        x = torch.full((1, 1), 1.001, requires_grad=True)
        (slope,) = torch.autograd.grad((x @ x).sum(), x)
        return slope.item(), context.map(lambda inner: inner + batch, 2, "inner")

    slope = pytest.approx(2.002)
    assert context.map(work, 2, "outer") == [(slope, [0, 1]), (slope, [1, 2])]


def test_a_resumed_stage_keeps_the_batch_size_of_its_first_attempt(tmp_path):
    assert [StageContext(CPU, tmp_path).agree(size, "paths") for size in (64, 8)] == [64, 64]


def test_a_gpu_that_is_listed_but_unusable_is_passed_over(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert Hardware().device_type() == "cpu"
    with pytest.raises(InputError, match="can use 0"):
        Hardware("cuda").device_type()


def test_mps_is_refused_with_the_reason():
    with pytest.raises(InputError, match="float64"):
        Context("mps")


def test_the_tasks_of_srun_meet_on_its_first_node_but_an_allocation_is_one_process(monkeypatch):
    def slurm(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"SLURM_{name}", str(value))

    slurm(JOB_ID=81, JOB_NAME="interactive", NTASKS=4, NODELIST="n[01-04]", PROCID=0, LOCALID=0)
    assert cluster.world_size() == 1
    slurm(STEP_ID=0, STEP_NUM_TASKS=2, STEP_NODELIST="n[03-04]", PROCID=1)
    found = cluster.torchrun_variables()
    assert (found["RANK"], found["WORLD_SIZE"], found["MASTER_ADDR"]) == ("1", "2", "n03")
    slurm(STEP_ID=1)
    assert cluster.torchrun_variables()["MASTER_PORT"] != found["MASTER_PORT"]
