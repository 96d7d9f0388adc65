import copy
import logging
import os
import pickle
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from energymap import catalog, records
from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.errors import InputError
from energymap.training.eqm.options import MatchedMLP, MatchedTransformer

MLP = MatchedMLP(steps=800, width=64, depth=2, check_every=100)
TRANSFORMER = MatchedTransformer(steps=400, width=16, depth=1, heads=2, learning_rate=1e-2)


def blobs(count=300, seed=0):
    """4 x 4 pictures of a blob on a circle: a closed curve that no chord stays near."""
    angle = np.random.default_rng(seed).uniform(0, 2 * np.pi, (count, 1))
    y, x = np.mgrid[-1.5:2, -1.5:2].reshape(2, -1)
    pixels = np.exp(-((x - 1.3 * np.cos(angle)) ** 2 + (y - 1.3 * np.sin(angle)) ** 2))
    return Cloud(pixels, (1, 4, 4))


class Watching(Context):
    def __init__(self, checkpoints=None, then=lambda: None):
        super().__init__()
        self.checkpoints, self.then, self.curve = checkpoints, then, {}

    def log(self, values, step):
        self.curve[step] = values
        if len(self.curve) == 2:
            self.then()


@pytest.fixture(scope="module", params=[MLP, TRANSFORMER], ids=["mlp", "transformer"])
def energy(request):
    return request.param.fit(blobs(), 0, Context())


def test_new_data_lie_below_midpoints_and_noise(energy):
    new = torch.tensor(blobs(100, seed=1).points)
    noise = new.mean() + new.std() * torch.randn(100, 16, generator=torch.Generator())
    assert energy(new).quantile(0.9) < energy((new + new.roll(1, 0)) / 2).median()
    assert energy(new).max() < energy(noise).median()
    assert energy.scores["midpoint_auc"] > 0.9
    assert energy.warnings == []


def test_samples_are_nearer_the_data_than_its_mean_is(energy):
    data = torch.tensor(blobs().points)
    gaps = torch.cdist(torch.tensor(energy.samples), data).amin(1)
    assert gaps.median() < 0.6 * (data - data.mean(0)).norm(dim=1).min()


def test_rows_are_independent_and_the_dtype_is_followed(energy):
    x = torch.tensor(blobs(6).points)
    torch.testing.assert_close(energy(x)[:2], energy(x[:2]), rtol=0, atol=1e-3)
    torch.testing.assert_close(energy(x.float()), energy(x).float(), rtol=1e-4, atol=1e-3)
    assert energy(x.bfloat16()).dtype == torch.bfloat16
    assert energy(x[:0]).shape == (0,)


def test_it_is_differentiable_in_the_points_alone(energy):
    energy = copy.deepcopy(energy)
    x = torch.tensor(blobs(2).points)
    with torch.inference_mode():
        energy(x)
    assert not energy(x).requires_grad
    assert torch.autograd.gradcheck(energy, x.requires_grad_(), eps=1e-3, atol=0.05, rtol=0.01)


def test_a_stored_energy_is_the_same_energy(energy, tmp_path):
    records.write(energy, tmp_path / "energy")
    x = torch.tensor(blobs(6).points)
    assert torch.equal(records.read(tmp_path / "energy")(x), energy(x))


def test_a_copy_for_another_process_holds_no_tensor_of_this_one_s_device(energy):
    before = pickle.dumps(energy)
    energy(torch.zeros(2, 16, device="meta"))
    assert pickle.dumps(energy) == before


def test_units_and_offset_do_not_matter():
    short, x = replace(MLP, steps=30), blobs().points
    plain = short.fit(Cloud(x), 0, Context())(torch.tensor(x))
    moved = short.fit(Cloud(1e-3 * x + 500), 0, Context())(torch.tensor(1e-3 * x + 500))
    torch.testing.assert_close(moved, plain, rtol=1e-3, atol=1e-2)


def test_an_energy_with_nothing_to_learn_says_so():
    gaussian = np.random.default_rng(0).normal(size=(600, 2))
    (warning,) = replace(MLP, steps=100).fit(Cloud(gaussian), 0, Context()).warnings
    assert "learned nothing useful" in warning


def test_a_fit_leaves_no_trace(tmp_path, monkeypatch, capfd, caplog, recwarn):
    def state():
        return (
            torch.get_rng_state().tolist(),
            logging.getLogger("lightning_fabric").level,
            [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
            dict(os.environ),
        )

    import energymap.training.fabric  # noqa: F401

    monkeypatch.chdir(tmp_path)
    before, cloud = state(), blobs()
    with torch.no_grad():
        replace(TRANSFORMER, steps=3).fit(cloud, 0, Context())(torch.tensor(cloud.points))
    assert state() == before
    assert np.array_equal(cloud.points, blobs().points)
    assert (list(tmp_path.iterdir()), capfd.readouterr(), caplog.text) == ([], ("", ""), "")
    assert not recwarn.list


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    short = replace(TRANSFORMER, steps=20, check_every=5)
    with pytest.raises(KeyboardInterrupt):
        short.fit(blobs(), 0, Watching(tmp_path, lambda: signal.default_int_handler(2, None)))
    resumed = Watching(tmp_path)
    results = [short.fit(blobs(), 0, c) for c in (resumed, Watching(tmp_path), Context())]
    assert len({records.fingerprint(result) for result in results}) == 1
    assert 5 not in resumed.curve
    assert {"train_loss", "validation_loss", "midpoint_auc"} <= set(resumed.curve[20])


@pytest.mark.parametrize(
    "variables",
    [
        {"NTASKS": 4, "JOB_NAME": "train", "PROCID": 0},
        {"NTASKS": 2, "JOB_NAME": "python", "PROCID": 1, "LOCALID": 1, "STEP_NUM_TASKS": 2},
        {"NTASKS": 4, "JOB_NAME": "interactive"},
    ],
    ids=["sbatch", "srun", "salloc"],
)
def test_a_fit_from_python_ignores_the_other_tasks_of_a_slurm_job(monkeypatch, variables):
    short = replace(MLP, steps=2)
    expected = short.fit(blobs(), 0, Context()).weights
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    np.testing.assert_equal(short.fit(blobs(), 0, Context()).weights, expected)


def test_seeds_differ():
    first, second = (replace(MLP, steps=2).fit(blobs(), seed, Context()) for seed in (0, 1))
    assert records.fingerprint(first.weights) != records.fingerprint(second.weights)


@pytest.mark.parametrize(
    ("model", "cloud", "message"),
    [
        (TRANSFORMER, Cloud(blobs().points), "plain vectors"),
        (replace(TRANSFORMER, patch=3), blobs(), "must divide"),
        (TRANSFORMER, Cloud(np.eye(30, 4096), (1, 64, 64)), "limit is 256"),
        (MLP, blobs(5), "at least 20 rows"),
        (MLP, Cloud(np.ones((30, 2))), "all rows are equal"),
        (replace(MLP, steps=5, learning_rate=1e30), blobs(), "diverged"),
    ],
)
def test_what_cannot_be_learned_is_refused(model, cloud, message):
    with pytest.raises(InputError, match=message):
        model.fit(cloud, 0, Context())


@pytest.mark.parametrize(
    "setting", [{"steps": 0}, {"ema": 1}, {"heads": 5}, {"objective": {"chords": 2}}]
)
def test_bad_settings_are_refused(setting):
    with pytest.raises(InputError):
        MatchedTransformer(**setting)


def test_selecting_a_model_does_not_import_lightning():
    assert isinstance(catalog.create("model", "eqm_mlp"), MatchedMLP)
    code = (
        "import sys; from energymap import catalog; catalog.create('model', 'eqm_transformer'); "
        "sys.exit('lightning_fabric' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
