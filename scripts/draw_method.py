"""The picture of the default graph's steps in docs/method.md."""

import numpy as np
from map_cases import named
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from energymap import EnergyMap
from energymap.context import Context
from energymap.data.datasets.swiss_roll import SwissRoll
from energymap.embedding.mds import triangulate
from energymap.embedding.multiscale import Multiscale
from energymap.neighbours.search import Index


def main():
    rows, truth = named(SwissRoll(noise=0.5, outliers=0.03))(1)
    model, known = EnergyMap().fit(rows), np.isfinite(truth[:, 0])
    trials, probes = Multiscale().trials(rows, model.map_.metric, Context(), 2)
    sheets = [trial for trial in trials if trial.net and trial.net.dimension == 2]
    figure = Figure((12, 6), layout="constrained")
    grid = figure.subplots(2, 3).T

    def draw(axes, title, places, points, links=None):
        colours = truth[known, 0][Index(rows[known]).search(points, 1)[:, 0]]
        if links is not None:
            axes.add_collection(LineCollection(places[np.argwhere(links)], color="grey", lw=0.5))
        axes.scatter(*places.T, 3 if len(places) > 1000 else 12, colours, linewidths=0, zorder=2)
        axes.set(title=title, xticks=[], yticks=[])
        axes.set_aspect("equal", "datalim")

    draw(grid[0, 0], "The rows, seen from the side", rows[:, ::2], rows)
    draw(
        grid[0, 1],
        "1, 2. Cleaned, averaged and evenly sampled",
        probes.points[:, ::2],
        probes.points,
    )
    for column, trial in zip(
        grid[1:], (sheets[0], min(sheets, key=lambda t: t.distortion.share)), strict=True
    ):
        net = trial.net
        mapped = triangulate(net.distances[:, : len(net.distances)], 2).place(net.distances)
        draw(
            column[0],
            f"3. {len(net.centres)} centres, linked",
            net.centres[:, ::2],
            net.centres,
            net.links,
        )
        title = f"4 to 6. Unfolded: distortion {trial.distortion.share:.3f}"
        draw(column[1], title, mapped, net.centres, net.links)
    figure.savefig("docs/images/method.png", dpi=80)


if __name__ == "__main__":
    main()
