"""The protocol: what each model may see, and what its training keeps."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

from energymap.autoencoder.loss import Loss
from energymap.context import Context
from energymap.data.dataset import Dataset
from energymap.errors import InputError
from energymap.evaluation.baselines import LLE, PCA, TSNE
from energymap.evaluation.probes import Probes
from energymap.evaluation.projections import LPP, Eigenmaps
from energymap.records import fingerprint
from energymap.stages import baseline, dual
from energymap.stages.outcome import write_outcome
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner
from energymap.training.autoencoder import loop as autoencoder_loop
from energymap.training.autoencoder.augmentation import blend, disturb
from energymap.training.autoencoder.options import Autoencoder, FineTuning

PIXELS, LABELS = (part[:300] for part in load_digits(return_X_y=True))
SPLIT = np.array(["train"] * 220 + ["test"] * 80, dtype=object)
DIGITS = Dataset(PIXELS / 16, {"label": LABELS, "split": SPLIT}, "label", shape=(1, 8, 8))
SMALL = Autoencoder(2, hidden=[16], code_size=2, finetune=FineTuning(1))


@dataclass
class Given:
    dataset: Dataset

    def load(self, seed):
        return self.dataset


def run(model, dataset=DIGITS, context=None, **plan):
    sequence = dual if isinstance(model, Autoencoder) else baseline
    plan = Plan(model, **{"evaluate": Probes()} | plan)
    return sequence.run_experiment(Given(dataset), plan, Runner(context))


@pytest.mark.parametrize("model", [SMALL, PCA(), LPP(), Eigenmaps(), LLE(10)], ids=type)
def test_no_model_sees_test_rows_or_labels(model, monkeypatch):
    monkeypatch.setattr(Probes, "score", lambda *_: {})
    features = np.where((SPLIT == "test")[:, None], 1 - DIGITS.features, DIGITS.features)
    other = replace(DIGITS, features=features, columns={"label": LABELS[::-1], "split": SPLIT})
    assert_array_equal(run(model).embedding[:220], run(model, other).embedding[:220])


def test_validation_scores_owe_nothing_to_test_rows():
    hidden = replace(DIGITS, features=DIGITS.features * (SPLIT == "train")[:, None])
    first, second = (run(SMALL, d, evaluate=Probes(rows="validation")) for d in (DIGITS, hidden))
    assert first.scores == second.scores


def test_a_baseline_that_cannot_place_rows_is_refused():
    with pytest.raises(InputError, match="unseen rows"):
        run(TSNE())


@pytest.mark.parametrize("channels", [[], [8]])
def test_fine_tuning_learns_and_leaves_the_code_alone(channels):
    model = replace(SMALL, code_size=8, hidden=[32], channels=channels, finetune=FineTuning(0))
    frozen, tuned = run(model), run(replace(model, finetune=FineTuning(15, 64, 0.02)))
    assert "finetuned_accuracy" not in frozen.scores
    assert tuned.scores["finetuned_accuracy"] > 0.85
    assert tuned.scores["finetuned_auc"] > 0.98
    assert fingerprint(tuned.autoencoder) == fingerprint(frozen.autoencoder)


def test_a_trunk_needs_images():
    with pytest.raises(InputError, match="need images"):
        run(replace(SMALL, channels=[4]), replace(DIGITS, shape=None))


def test_batches_pair_each_row_with_a_true_neighbour(monkeypatch):
    batches, terms = [], Loss.terms

    def spy(self, network, rows, weights):
        batches.append((rows.numpy(), weights.numpy()))
        return terms(self, network, rows, weights)

    monkeypatch.setattr(Loss, "terms", spy)
    points = dual.fit_autoencoder(PIXELS, None, SMALL, 0, Runner()).scaling.apply(PIXELS)
    heat = np.mean(np.sort(cdist(points, points))[:, 1:11] ** 2)
    assert len(batches) == 6
    for rows, weights in batches:
        anchors, partners = np.split(rows, 2)
        apart = np.linalg.norm(anchors - partners, axis=1)
        assert (apart > 0).all()
        assert (apart <= np.sort(cdist(anchors, points))[:, 10] + 1e-5).all()
        assert weights == pytest.approx(np.exp(-(apart**2) / heat), rel=1e-4)


def test_a_resumed_training_ends_like_an_unbroken_one(tmp_path, monkeypatch):
    class Watched(Context):
        def __init__(self, stop):
            super().__init__()
            self.checkpoints, self.stop, self.steps = tmp_path, stop, []

        def log(self, values, step):
            assert {"loss", "geodesic", "ball_radius", "clipped_share"} <= set(values)
            if step == self.stop:
                raise OSError
            self.steps.append(step)

    def fit(context):
        model = replace(SMALL, channels=[4])
        return dual.fit_autoencoder(PIXELS, (1, 8, 8), model, 0, Runner(context))

    monkeypatch.setattr(autoencoder_loop, "CHECK_EVERY", 2)
    with pytest.raises(OSError):  # noqa: PT011
        fit(Watched(stop=4))
    assert fingerprint(fit(resumed := Watched(stop=None))) == fingerprint(fit(Context()))
    assert resumed.steps == [4, 6]


def test_noise_moves_whole_images_and_keeps_the_mean():
    image, random = torch.zeros(5, 5), torch.Generator().manual_seed(0)
    image[2, 1] = 1
    mean = torch.rand(25, generator=random)
    rows = (image.flatten() - mean).repeat(400, 1)
    moved = disturb(rows, (1, 5, 5), mean, FineTuning(dropout=0, shift=1, flip=True), random) + mean
    assert moved.sum(1).tolist() == pytest.approx([1] * 400, abs=1e-5)
    assert set(moved.argmax(1).tolist()) == set(range(5, 20))
    assert (moved[:200].argmax(1) // 5 == 2).all()  # one half stays in place
    thinned = disturb(torch.ones(500, 500), None, mean, FineTuning(dropout=0.25), random)
    assert thinned.mean() == pytest.approx(1, abs=0.06)
    assert (thinned == 0).float().mean() == pytest.approx(0.25, abs=0.05)


def test_erasing_takes_one_square_from_every_channel():
    random, rows = torch.Generator().manual_seed(0), torch.ones(200, 2 * 9 * 7)
    images = disturb(rows, (2, 9, 7), rows[0], FineTuning(dropout=0, erase=3), random)
    gone = images.view(-1, 2, 9, 7) == 0
    assert (gone[:, 0] == gone[:, 1]).all()
    assert set(gone[:, 0].sum((1, 2)).tolist()) == {4, 6, 9}  # in a corner, at a side, inside
    assert gone.any(0).all()


def test_brightness_scales_the_row_and_not_its_difference_from_the_mean():
    random, pixels, mean = torch.Generator().manual_seed(0), torch.arange(1.0, 5), torch.ones(4)
    settings = FineTuning(dropout=0, brightness=0.3)
    factors = (
        disturb((pixels - mean).repeat(500, 1), None, mean, settings, random) + mean
    ) / pixels
    assert factors.std(1).max() < 1e-6
    assert [factors.min(), factors.max()] == pytest.approx([0.7, 1.3], abs=0.01)


def test_fine_tuning_is_held_back_from_the_edge(monkeypatch):
    tuning = FineTuning(30, 64, 0.05, weight_decay=0, smoothing=0)
    model = replace(SMALL, hidden=[32, 32], curvature=4, branches=["hyperbolic"], finetune=tuning)
    assert run(model).scores["finetuned_clipped_share"] == 0
    monkeypatch.setattr(autoencoder_loop, "EDGE_WEIGHT", 0)
    assert run(model).scores["finetuned_clipped_share"] > 0.1


def test_training_without_labels_is_held_back_from_the_edge(monkeypatch):
    model = replace(SMALL, hidden=[32, 32], curvature=4, branches=["hyperbolic"])
    model = replace(model, epochs=60, batch_size=64, learning_rate=0.03, weight_decay=0)
    model = model.without_finetuning()
    assert run(model).scores["clipped_share"] == 0
    monkeypatch.setattr(autoencoder_loop, "EDGE_WEIGHT", 0)
    assert run(model).scores["clipped_share"] > 0.1


def test_without_curvature_a_ball_trains_like_flat_space():
    """Distances in a ball tend to twice the flat ones."""
    flat = replace(SMALL, epochs=10, branches=["euclidean"], loss=Loss(euclidean=0.2))
    ball = replace(flat, branches=["hyperbolic"], curvature=1e-8, weight_decay=0)
    codes = (run(model).embedding for model in (ball, replace(flat, weight_decay=0)))
    assert_allclose(*codes, atol=2e-3)


def test_a_blended_row_has_the_labels_of_its_parts():
    classes, kinds = torch.arange(12) % 3, torch.tensor([[1.0, 0], [5, 2], [-3, 7]])
    rows, targets = blend(kinds[classes], classes, 3, torch.Generator().manual_seed(0))
    torch.testing.assert_close(rows, targets @ kinds)
    assert ((targets > 0).sum(1) == 2).all()


def test_a_runs_folder(tmp_path):
    from energymap import DualAutoencoder

    outcome = run(SMALL, evaluate=Plan().evaluate)
    assert {"trustworthiness", "probe_accuracy", "finetuned_accuracy"} <= set(outcome.scores)
    write_outcome(Context(), outcome, tmp_path, {})
    drawn = {path.stem for path in (tmp_path / "figures").iterdir()}
    assert drawn == {"map", "poincare_disk", "euclidean_code", "reconstructions"}
    code = DualAutoencoder.load(tmp_path / "model").transform(DIGITS.features)
    assert_array_equal(code, outcome.embedding)
