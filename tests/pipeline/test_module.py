"""`model=module`, and mistakes in a user's own options."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import save_file

from energymap import EnergyMap
from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.energies.module import Module
from energymap.energies.own import Score
from energymap.errors import InputError

SOURCE = '''
import torch
from dataclasses import dataclass
from energymap.records import Record


class Bowl(torch.nn.Module):
    """E = |A x|^2 / 2."""

    def __init__(self, columns=3):
        super().__init__()
        self.A = torch.nn.Linear(columns, columns, bias=False)
        self.dropout = torch.nn.Dropout()

    def forward(self, x):
        return self.dropout(self.A(x)).square().sum(1) / 2

    def score(self, x, sign=1):
        return -sign * self.A(x) @ self.A.weight

    def denoise(self, images):
        assert images.shape[1:] == (1, 1, 3)
        return images + self.score(images)


@dataclass(eq=False)
class Unfit(Record):
    def fit(self, cloud):
        return self


class Bare(Record):
    width: int = 1
'''
OWN = "--config-dir", "mine", "model=module", "model.network=nets.Bowl"
A = torch.diag(torch.tensor([0.5, 1.0, 2.0]))


@pytest.fixture(autouse=True)
def mine(command):
    Path("mine/model").mkdir(parents=True)
    Path("mine/nets.py").write_text(SOURCE)
    save_file({"A.weight": A}, "w.safetensors")
    yield
    sys.modules.pop("nets", None)


def test_energy_score_and_denoiser_agree_with_their_formulas(monkeypatch):
    monkeypatch.syspath_prepend("mine")
    torch.save({"epoch": 3, "ema": {"A.weight": A.bfloat16()}}, "w.ckpt")
    x = torch.as_tensor(np.random.default_rng(0).normal(size=(9, 3)))

    def energy(**settings):
        module = Module("nets.Bowl", weights="w.ckpt", prefix="ema.", **settings)
        return module.fit(Cloud(x.numpy()), 0, Context())(x)

    np.testing.assert_allclose(energy(), (x @ A.double()).square().sum(1) / 2, rtol=1e-5)
    norm = (x @ A.double() ** 2).square().sum(1) / 2
    for settings in (
        {"output": "score", "method": "score", "keywords": {"sign": -1}},
        {"output": "denoised", "method": "denoise", "input_shape": [1, 1, 3]},
    ):
        np.testing.assert_allclose(energy(**settings), norm, rtol=1e-5)


def test_from_python_a_score_gives_the_map_of_its_energy():
    rows = np.random.default_rng(0).normal(size=(80, 3))
    by_energy = EnergyMap(energy=lambda x: x.square().sum(1) / 2).fit_transform(rows)
    np.testing.assert_allclose(EnergyMap(energy=Score(lambda x: -x)).fit_transform(rows), by_energy)
    with pytest.raises(InputError, match=r"Score\(network\)"):
        EnergyMap(energy=lambda x: -x).fit(rows)


@pytest.mark.slow
def test_the_cache_follows_the_weights_content_and_the_source(command, table):
    def computed(weights):
        words = *OWN, *table(), f"model.weights={weights}", "stages=[calibrate]"
        return "calibrate" in command(*words).computed[0]

    assert computed("w.safetensors")
    torch.save({"A.weight": A}, "same.pt")
    assert not computed("same.pt")
    torch.save({"A.weight": 2 * A}, "same.pt")
    assert computed("same.pt")
    Path("mine/nets.py").write_text(SOURCE.replace("/ 2\n", "/ 3\n"))
    edited = command.apart(*OWN, *table(), "model.weights=same.pt", "stages=[calibrate]")
    assert "calibrate" in edited.computed[0]


def test_repeat_transform_and_saved(command, table):
    first = command(*OWN, *table(), "model.weights=w.safetensors", "model.arguments.columns=3")
    folder, original = first.run.folder, pd.read_csv(first.run.folder / "embedding.csv")
    assert first.run.choices["encode"] == "identity"
    repeat = "repeat", folder, "--config-dir", "mine", "logger=none"
    assert command.exactly(*repeat, "force=[all]").embedding() == first.embedding()
    save_file({"A.weight": 2 * A}, "w.safetensors")
    assert "weights differ" in command.exactly(*repeat).err

    # The map holds its weights, but imports no module on its own word.
    Path("w.safetensors").unlink()
    del sys.modules["nets"]
    place = "transform", folder, "points.csv", "-o", "placed.csv"
    assert "--config-dir" in command.exactly(*place).err
    assert command.exactly(*place, "--config-dir", "mine").code == 0
    pd.testing.assert_frame_equal(pd.read_csv("placed.csv"), original, atol=1e-6)
    del sys.modules["nets"]
    assert command(*OWN[:2], *table(), f"saved={folder}").embedding() == first.embedding()


class Payload:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("model.network=null", "model.network=module.Class"),
        ("model.network=Bowl", "needs the module too"),
        ("model.network=net.Bowl", "--config-dir"),
        ("model.network=nets.Bowel", "nets has: Bowl"),
        ("model.network=os.system", "subclass of torch.nn.Module"),
        ("model.weights=null", "name their file in model.weights"),
        ("model.weights=absent.pt", "there is no file"),
        ("model.weights=pickled.pt", "state_dict()"),
        ("model.weights=empty.pt", "is damaged"),
        ("model.weights=nested.pt", "model.prefix=state_dict.net."),
        ("model.prefix=ema.", "It has: A.weight"),
        ("model.arguments.columns=4", "size mismatch"),
        ("+model.arguments.colums=4", "model.arguments"),
        ("model.method=energy", "set model.method"),
        ("model.method=score", "model.output=score"),
        ("model.output=score", "model.output=energy"),
        ("model.input_shape=[2,2]", "model.input_shape"),
    ],
)
def test_a_mistake_says_what_to_change(command, table, words, advice):
    torch.save({"A.weight": A, "more": Payload()}, "pickled.pt")
    torch.save({"state_dict": {"net.A.weight": A}}, "nested.pt")
    Path("empty.pt").touch()
    result = command(*OWN, *table(), "model.weights=w.safetensors", words)
    assert result.code == 1
    assert advice in result.err
    assert "Traceback" not in result.err
    assert not Path("ran").exists()


def test_columns_are_not_standardised_behind_a_network_s_back(command):
    rows = np.random.default_rng(0).normal(size=(60, 3)) * [1, 100, 10_000]
    np.savetxt("units.csv", rows, delimiter=",", header="a,b,c", comments="")
    words = *OWN, "dataset=file", "dataset.path=units.csv", "model.weights=w.safetensors"
    assert "dataset.scale=none" in command(*words).err
    assert command(*words, "dataset.scale=none", "stages=[train]").code == 0


@pytest.mark.parametrize(
    ("name", "advice"), [("Unfit", "fit(cloud, seed, context)"), ("Bare", "@dataclass")]
)
def test_a_mistake_in_an_option_s_class_says_what_to_change(command, name, advice):
    Path("mine/model/own.yaml").write_text(f"defaults:\n  - /schema@_here_: nets.{name}\n")
    assert advice in command(*OWN[:2], "model=own").err
