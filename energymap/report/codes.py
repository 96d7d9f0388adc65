"""The figures of an autoencoder: its branches' codes and its reconstructions."""

from dataclasses import dataclass

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from energymap.autoencoder import ball
from energymap.data.dataset import Dataset
from energymap.report.axes import DrawnAxes, drawn_axes
from energymap.report.figures import the_map
from energymap.report.findings import Findings


@dataclass(eq=False)
class Branches:
    curvatures: list[float]  # of each equal part of the code; 0 is Euclidean

    def axis_names(self, width: int) -> list[str]:
        kinds = ["ball, in its tangent space" if c else "Euclidean" for c in self.curvatures]
        return [f"z{i + 1} ({kinds[i * len(kinds) // width]})" for i in range(width)]

    def figures(self, findings: Findings) -> dict[str, Figure]:
        code, figures = findings.embedding, {}
        parts = np.hsplit(np.arange(code.shape[1]), len(self.curvatures))
        # Of two branches of one geometry, the last.
        for c, part in dict(zip(self.curvatures, parts, strict=True)).items():
            if not c:
                plane = drawn_axes(code[:, part], [f"z{i + 1}" for i in part])
                figures["euclidean_code"] = the_map(plane, findings.dataset)
                figures["euclidean_code"].suptitle("The Euclidean branch's code alone")
            elif len(part) == 2:
                figures["poincare_disk"] = disk(code[:, part], c, findings.dataset)
        return figures


def disk(tangents: np.ndarray, c: float, dataset: Dataset) -> Figure:
    names = ["first coordinate in the disk", "second coordinate in the disk"]
    figure = the_map(DrawnAxes(names, ball.exp0(torch.tensor(tangents), c).numpy()), dataset)
    figure.suptitle(f"The Poincare disk of curvature -{c:g}")
    for axes in figure.axes:
        if axes.get_xlabel():  # not a colour bar
            axes.add_patch(Circle((0, 0), c**-0.5, fill=False, color="0.3"))
            axes.autoscale_view()
            axes.set_frame_on(False)
    return figure


@dataclass(eq=False)
class Reconstructions:
    images: np.ndarray  # (2, n, channels, height, width): rows, and what their codes decode to

    def figures(self, findings: Findings) -> dict[str, Figure]:
        figure = Figure((10, 2.2), layout="constrained")
        titles = ("Images", "Decoded from their codes")
        for axes, title, images in zip(figure.subplots(2), titles, self.images, strict=True):
            strip = np.concatenate(images, axis=2).transpose(1, 2, 0)
            axes.imshow(strip.clip(0, 1), cmap="gray", vmin=0, vmax=1)
            axes.set_title(title, fontsize=10)
            axes.set_axis_off()
        return {"reconstructions": figure}
