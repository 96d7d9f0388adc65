"""The figures of a map. They use no pyplot, so they need no display and keep no global state."""

from collections.abc import Callable, Sequence
from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from energymap.data.dataset import Dataset
from energymap.evaluation.scores import is_categorical
from energymap.neighbours.sampling import sample
from energymap.records import replacing

_MOST_DOTS = 50_000
_MOST_PANELS = 3
_KINDS = {
    "straight": ("straight line", "tab:red"),
    "route": ("graph route", "tab:orange"),
    "geodesic": ("refined geodesic", "tab:blue"),
}


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as partial:
        figure.savefig(partial, dpi=110)


def the_map(embedding: np.ndarray, dataset: Dataset, warnings: Sequence[str] = ()) -> Figure:
    """The first two axes, coloured by the label and by each known coordinate."""
    names = list(dict.fromkeys([dataset.label] * bool(dataset.label) + dataset.truth))
    names = names[:_MOST_PANELS] or [None]
    figure = Figure((5.6 * len(names), 4.8), layout="constrained")
    # Shuffled, so that no class is drawn over the rest.
    rows = np.random.default_rng(0).permutation(len(embedding))[:_MOST_DOTS]
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        column = dataset.columns[name][rows] if name else None
        scatter(axes, embedding[rows], column, name == dataset.label)
        axes.set_title(name or "", parse_math=False)
    if warnings:
        figure.suptitle(fill(" ".join(warnings), 60 * len(names)), color="tab:red", fontsize=10)
    return figure


def scatter(axes: Axes, embedding: np.ndarray, column: np.ndarray | None, is_label: bool) -> None:
    x = embedding[:, 0]
    if embedding.shape[1] > 1:
        y = embedding[:, 1]
        axes.set(xlabel="z1", ylabel="z2")
        axes.set_aspect("equal", adjustable="datalim")
    elif column is not None and column.dtype.kind in "fiu":
        y = column
        axes.set(xlabel="z1")
    else:
        y = np.random.default_rng(0).uniform(size=len(x))
        axes.set(xlabel="z1", ylabel="jitter", yticks=[])
    size = float(np.clip(12_000 / len(x), 1, 30))
    if column is None:
        axes.scatter(x, y, s=size, linewidths=0)
    elif is_label and is_categorical(column):
        classes = column if column.dtype.kind in "fiu" else column.astype(str)
        names, codes = np.unique(classes, return_inverse=True)
        palette = colormaps["tab10" if len(names) <= 10 else "tab20"]
        axes.scatter(x, y, s=size, c=palette(codes % palette.N), linewidths=0)
        if len(names) <= palette.N:
            dots = [Line2D([], [], ls="", marker="o", color=palette(i)) for i in range(len(names))]
            legend = axes.legend(dots, [""] * len(dots), loc="upper left", bbox_to_anchor=(1, 1))
            for text, name in zip(legend.get_texts(), names, strict=True):
                text.set(text=str(name)[:24] or "(none)", parse_math=False, fontsize=8)
            # Long names widen the figure, or they would squeeze the map.
            longest = max(len(text.get_text()) for text in legend.get_texts())
            if isinstance(figure := axes.figure, Figure):
                figure.set_figwidth(figure.get_figwidth() + 0.07 * longest)
    else:
        shades = colormaps["viridis"].with_extremes(bad="grey")
        dots_drawn = axes.scatter(
            x, y, s=size, c=column.astype(float), cmap=shades, linewidths=0, plotnonfinite=True
        )
        axes.figure.colorbar(dots_drawn, ax=axes, shrink=0.8)


def energy_along_paths(profiles: dict[str, np.ndarray]) -> Figure:
    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    low, high = np.quantile(profiles["data"], [0.05, 0.95])
    axes.axhspan(low, high, color="0.88", label="90% of the data")
    for kind, (label, colour) in _KINDS.items():
        if kind in profiles:
            along = np.linspace(0, 1, profiles[kind].shape[1])
            lower, median, upper = np.quantile(profiles[kind], [0.25, 0.5, 0.75], axis=0)
            axes.fill_between(along, lower, upper, color=colour, alpha=0.15, linewidth=0)
            axes.plot(along, median, color=colour, label=label)
    axes.set(xlabel="share of the way", ylabel="energy")
    axes.set_title(f"Energy along {len(profiles['route'])} paths: median and quartiles")
    axes.legend()
    return figure


def starts(
    points: np.ndarray,
    energy: Callable[[np.ndarray], np.ndarray],
    panels: dict[str, tuple[np.ndarray, float]],
) -> Figure:
    """Paths (T, 2) with their lengths, one a panel, over the energy."""
    margin = 0.06 * np.ptp(points, axis=0).max()
    sides = np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, 140)
    grid = np.stack(np.meshgrid(*sides.T), axis=-1)
    height = energy(grid)
    height = np.minimum(height, np.quantile(height, 0.85))
    dots = sample(points, 3000, 0)
    figure = Figure((4.2 * len(panels), 4.4), layout="constrained")
    row = figure.subplots(1, len(panels))
    for axes, (title, (path, length)) in zip(row, panels.items(), strict=True):
        shading = axes.contourf(*sides.T, height, levels=20, cmap="Blues")
        axes.scatter(*dots.T, s=3, color="0.35", linewidths=0)
        axes.plot(*path.T, color="tab:red", linewidth=2)
        axes.scatter(*path[[0, -1]].T, s=50, color="tab:red", edgecolors="white", zorder=3)
        axes.set(title=f"{title}\nlength {length:.4g}", xticks=[], yticks=[], aspect="equal")
    figure.colorbar(shading, ax=row, label="energy", shrink=0.8)
    return figure
