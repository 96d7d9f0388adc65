"""Figures of image data. An image is (channels, height, width), grey or RGB, in [0, 1]."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage

_THUMBNAIL = 34  # points along the longer side


@dataclass(eq=False)
class Panels:
    plane: np.ndarray  # (n, 2): the map
    thumbnails: dict[int, np.ndarray]  # by row of `plane`
    line: np.ndarray  # (T, 2), in the map
    line_frames: np.ndarray  # the images that `inverse_transform` gives for it
    nearest: dict[str, np.ndarray]  # by kind of path, the data (pairs, T, C, H, W) nearest it
    decoded: dict[str, np.ndarray] | None  # the paths themselves, where the codec decodes
    samples: np.ndarray | None  # of a learned energy
    warnings: list[str]


def figures(panels: Panels) -> dict[str, Figure]:
    """By the stem of their file's name."""
    drawn = {"map_images": _map_with_thumbnails(panels)}
    if panels.decoded is not None:
        drawn["paths_decoded"] = interpolations(panels.decoded, "Decoded paths")
    drawn["paths_nearest"] = interpolations(panels.nearest, "The data nearest the paths")
    if panels.samples is not None:
        drawn["samples"] = _samples(panels.samples)
    return drawn


def spread_over(plane: np.ndarray, cells: int) -> np.ndarray:
    """Rows of `plane` (n, 2) near the middles of a grid's cells, so that thumbnails lie apart."""
    scaled = (plane - plane.min(axis=0)) / (np.ptp(plane, axis=0) + 1e-300) * cells * (1 - 1e-9)
    off_middle = np.abs(scaled % 1 - 0.5).max(axis=1)
    rows = np.argsort(off_middle, kind="stable")
    return rows[np.unique(scaled[rows].astype(int), axis=0, return_index=True)[1]]


def _map_with_thumbnails(panels: Panels) -> Figure:
    """The paper's Figure 1."""
    plane, frames = panels.plane, panels.line_frames
    figure = Figure((7, 7.4), layout="constrained")
    axes, below = figure.subplots(2, height_ratios=(len(frames) - 1, 1))
    axes.scatter(*plane.T, s=4, color="0.7", linewidths=0)
    for row, image in panels.thumbnails.items():
        picture = OffsetImage(_rgb(image), zoom=_THUMBNAIL / max(image.shape[1:]))
        axes.add_artist(AnnotationBbox(picture, plane[row], frameon=False, zorder=2))
    axes.plot(*panels.line.T, "o-", color="tab:red", markeredgecolor="white", zorder=3)
    axes.set(xlabel="z1", ylabel="z2")
    axes.set_aspect("equal", adjustable="datalim")
    _strip(below, frames[None])
    below.set_title("The red line from left to right, by inverse_transform", fontsize=10)
    if panels.warnings:
        figure.suptitle(fill(" ".join(panels.warnings), 80), color="tab:red", fontsize=10)
    return figure


def interpolations(paths: Mapping[str, np.ndarray], title: str) -> Figure:
    """The paper's Figures 3 and 4, from images (pairs, T, C, H, W) for each method."""
    panels = np.stack(list(paths.values()), axis=1)
    height = 0.8 * len(paths) * len(panels) + 0.5
    figure = Figure((0.8 * panels.shape[2] + 2, height), layout="constrained")
    for axes, panel in zip(figure.subplots(len(panels), squeeze=False)[:, 0], panels, strict=True):
        _strip(axes, panel, list(paths))
    figure.suptitle(title)
    return figure


def _samples(images: np.ndarray) -> Figure:
    figure = Figure((0.9 * len(images), 1.4), layout="constrained")
    _strip(figure.subplots(), images[None])
    figure.suptitle("Where descent on the learned energy leads from noise")
    return figure


def _strip(axes: Axes, images: np.ndarray, labels: Sequence[str] = ()) -> None:
    """Images (rows, T, C, H, W) side by side."""
    framed = np.pad(images, [(0, 0)] * 3 + [(0, 1)] * 2, constant_values=1)
    axes.imshow(np.vstack([np.hstack([_rgb(image) for image in row]) for row in framed]))
    axes.set_xticks([])
    axes.set_yticks((np.arange(len(labels)) + 0.5) * framed.shape[3], labels)
    axes.tick_params(length=0)
    axes.set_frame_on(False)


def _rgb(image: np.ndarray) -> np.ndarray:
    return np.broadcast_to(image, (3, *image.shape[1:])).transpose(1, 2, 0).clip(0, 1)
