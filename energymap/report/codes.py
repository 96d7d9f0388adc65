"""The figures of an autoencoder: its codes and its reconstructions."""

from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from energymap.autoencoder import ball
from energymap.autoencoder.fitted import FittedAutoencoder
from energymap.context import Context
from energymap.data.dataset import Dataset
from energymap.neighbours.sampling import sample
from energymap.report.figures import save, the_map

_IMAGES = 12


def draw(
    fitted: FittedAutoencoder,
    code: np.ndarray,
    dataset: Dataset,
    trained_on: np.ndarray | None,
    folder: Path,
    context: Context,
) -> None:
    save(_flat(code, dataset, "The whole code"), folder / "map.png")
    curvatures = fitted.architecture.curvatures
    # Of two branches of one geometry, the last.
    for c, part in dict(zip(curvatures, np.hsplit(code, len(curvatures)), strict=True)).items():
        if not c:
            save(_flat(part, dataset, "The Euclidean code"), folder / "euclidean_code.png")
        elif part.shape[1] == 2:
            save(disk(part, c, dataset), folder / "poincare_disk.png")
    if dataset.shape and dataset.shape[0] in (1, 3):
        rows = np.arange(len(code))
        rows = sample(rows if trained_on is None else np.setdiff1d(rows, trained_on), _IMAGES, 0)
        images, decoded = dataset.features[rows], fitted.inverse_transform(code[rows], context)
        if fitted.scaling.directions:  # the code holds no brightness
            decoded *= np.linalg.norm(images, axis=1, keepdims=True)
        figure = reconstructions(np.stack([images, decoded]), dataset.shape)
        save(figure, folder / "reconstructions.png")


def _flat(code: np.ndarray, dataset: Dataset, title: str) -> Figure:
    if wide := code.shape[1] > 2:
        centred = code - code.mean(axis=0)
        code = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    figure = the_map(code, dataset)
    figure.suptitle(title)
    for axes in figure.axes:
        if wide and axes.get_xlabel():
            axes.set(xlabel="principal axis 1", ylabel="principal axis 2")
    return figure


def disk(tangents: np.ndarray, c: float, dataset: Dataset) -> Figure:
    figure = the_map(ball.exp0(torch.tensor(tangents), c).numpy(), dataset)
    figure.suptitle(f"The Poincare disk of curvature -{c:g}")
    for axes in figure.axes:
        if axes.get_xlabel():  # not a colour bar
            axes.add_patch(Circle((0, 0), c**-0.5, fill=False, color="0.3"))
            axes.autoscale_view()
            axes.set_axis_off()
    return figure


def reconstructions(pairs: np.ndarray, shape: tuple[int, ...]) -> Figure:
    """`pairs` (2, n, D) are images, and what their codes decode to."""
    figure = Figure((10, 2.2), layout="constrained")
    titles = ("Images", "Decoded from their codes")
    for axes, title, rows in zip(figure.subplots(2), titles, pairs, strict=True):
        strip = np.concatenate(rows.reshape(-1, *shape), axis=2).transpose(1, 2, 0)
        axes.imshow(strip.clip(0, 1), cmap="gray", vmin=0, vmax=1)
        axes.set_title(title, fontsize=10)
        axes.set_axis_off()
    return figure
