"""The figures of a map. They use no pyplot, so they need no display and keep no global state."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from energymap.data.dataset import Dataset
from energymap.neighbours.sampling import sample
from energymap.records import replacing
from energymap.report import images, palette
from energymap.report.axes import DrawnAxes, drawn_axes
from energymap.report.findings import Findings

PRINT_DPI, SCREEN_DPI = 300, 110
WAY = "#d6246e"  # a path's colour, as on the page

_MOST_DOTS = 50_000
_VECTOR_DOTS = 5_000  # more are rasterised in a PDF or SVG, which would be slow to open
_MOST_PANELS = 3
_KEYS_IN_A_COLUMN, _MOST_KEYS, _KEY_LENGTH = 20, 60, 28
_KINDS = {
    "straight": ("straight line", "tab:blue"),
    "route": ("graph route", "tab:orange"),
    "geodesic": ("refined geodesic", WAY),
}


def save(figure: Figure, path: Path) -> None:
    """In the format of the path's suffix."""
    quick: Any = {"pil_kwargs": {"compress_level": 1}} if path.suffix == ".png" else {}
    # Publishers refuse matplotlib's default of Type 3 fonts.
    with replacing(path) as partial, rc_context({"pdf.fonttype": 42}):
        figure.savefig(partial, dpi=PRINT_DPI, **quick)
    figure.set_layout_engine("none")  # laying out is half the time of saving it again


def preview(figure: Figure) -> bytes:
    """A PNG for the screen."""
    figure.savefig(file := io.BytesIO(), format="png", dpi=SCREEN_DPI)
    return file.getvalue()


def draw(findings: Findings) -> dict[str, Figure]:
    axes = drawn_axes(findings.embedding, findings.axis_names)
    figures = {"map": the_map(axes, findings.dataset, findings.warnings)}
    for illustration in findings.illustrations:
        figures |= illustration.figures(findings)
    return figures | (images.figures(findings.images) if findings.images else {})


def the_map(plane: DrawnAxes, dataset: Dataset, warnings: Sequence[str] = ()) -> Figure:
    """The first two axes, coloured by the label and by each known coordinate."""
    names = list(dict.fromkeys([dataset.label] * bool(dataset.label) + dataset.truth))
    names = names[:_MOST_PANELS] or [None]
    figure = Figure((5.6 * len(names), 4.8), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        scatter(axes, plane, dataset.columns[name] if name else None, name == dataset.label)
        axes.set_title(name or "", parse_math=False)
        if legend := axes.get_legend():  # it would squeeze the map
            keys = [len(text.get_text()) for text in legend.get_texts()]
            across = ceil(len(keys) / _KEYS_IN_A_COLUMN)
            figure.set_figwidth(figure.get_figwidth() + across * (0.07 * max(keys) + 0.4) - 0.4)
    if warnings:
        figure.suptitle(fill(" ".join(warnings), 60 * len(names)), color="tab:red", fontsize=10)
    return figure


def scatter(
    axes: Axes,
    embedding: np.ndarray | DrawnAxes,
    column: np.ndarray | None,
    is_label: bool,
    legend: bool = True,
) -> None:
    """The map on equal axes, in the colours of a column (rows,)."""
    names, plane = embedding if isinstance(embedding, DrawnAxes) else drawn_axes(embedding)
    # Shuffled, so that no class is drawn over the rest.
    rows = np.random.default_rng(0).permutation(len(plane))[:_MOST_DOTS]
    size = float(np.clip(12_000 / len(rows), 1, 30))
    dots = axes.scatter(plane[rows, 0], plane[rows, 1], s=size, linewidths=0)
    dots.set_rasterized(len(rows) > _VECTOR_DOTS)
    axes.set(xlabel=names[0], ylabel=names[1])
    if names[1] == "jitter":
        axes.set_yticks([])
    else:
        axes.set_aspect("equal", adjustable="datalim")
    if column is None:
        dots.set_facecolor(palette.class_colours(1)[0])
    elif palette.is_classes(column, is_label):
        codes, classes = palette.classes(column)
        colours = [*palette.class_colours(len(classes)), palette.MISSING]
        dots.set(facecolor=to_rgba_array(colours)[codes[rows]])
        if legend:
            _legend(axes, [*classes, *["(empty)"] * bool((codes < 0).any())], colours)
    else:
        shades = LinearSegmentedColormap.from_list("shades", palette.SHADES)
        dots.set(array=column[rows].astype(float), clim=palette.shaded_range(column))
        dots.set_cmap(shades.with_extremes(bad=palette.MISSING))
        if legend:
            axes.figure.colorbar(dots, ax=axes, shrink=0.8, extend="both")


def _legend(axes: Axes, names: list[str], colours: list[str]) -> None:
    keys = _shortened(names[:_MOST_KEYS])
    dots = [Line2D([], [], ls="", marker="o", color=colour) for colour in colours[: len(keys)]]
    legend = axes.legend(
        dots,
        [""] * len(dots),  # matplotlib would drop a name that starts with an underscore
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=ceil(len(dots) / _KEYS_IN_A_COLUMN),
        title=f"{len(keys)} of {len(names):,}" if len(keys) < len(names) else None,
        fontsize=8,
        frameon=False,
    )
    for text, key in zip(legend.get_texts(), keys, strict=True):
        text.set(text=key, parse_math=False)


def _shortened(names: list[str]) -> list[str]:
    """Long names lose their middles, as far as they can still be told apart."""
    half = _KEY_LENGTH // 2
    while True:
        short = [n if len(n) <= 2 * half else f"{n[:half]}…{n[-half:]}" for n in names]
        if len(set(short)) == len(set(names)):
            return short
        half += 4


@dataclass(eq=False)
class PathEnergies:
    data: np.ndarray  # (n,)
    along: dict[str, np.ndarray]  # (pairs, samples) by kind of path, for the same pairs

    def figures(self, findings: Findings) -> dict[str, Figure]:
        return {"path_energy": energy_along_paths(self)}


def energy_along_paths(energies: PathEnergies) -> Figure:
    figure = Figure((5.6, 3.5))
    axes = figure.add_axes((0.14, 0.14, 0.83, 0.77))
    low, high = np.quantile(energies.data, [0.05, 0.95])
    axes.axhspan(low, high, color="0.88", label="90% of the data")
    for kind, profiles in energies.along.items():
        label, colour = _KINDS[kind]
        along = np.linspace(0, 1, profiles.shape[1])
        lower, median, upper = np.quantile(profiles, [0.25, 0.5, 0.75], axis=0)
        axes.fill_between(along, lower, upper, color=colour, alpha=0.15, linewidth=0)
        axes.plot(along, median, color=colour, label=label)
    axes.set(xlabel="share of the way", ylabel="energy")
    axes.set_title(f"Energy along {len(profiles)} paths: median and quartiles")
    axes.legend()
    return figure


@dataclass(eq=False)
class Landscape:
    """The energy of points in a plane, and paths over it: the paper's Figure 2."""

    points: np.ndarray  # (n, 2)
    sides: np.ndarray  # (steps, 2) the grid's x and y
    energy: np.ndarray  # (steps, steps)
    paths: dict[str, tuple[np.ndarray, float]]  # (T, 2) and a length, by title

    def figures(self, findings: Findings) -> dict[str, Figure]:
        return {"geodesics": starts(self)}


def starts(landscape: Landscape) -> Figure:
    height = np.minimum(landscape.energy, np.quantile(landscape.energy, 0.85))
    dots = sample(landscape.points, 3000, 0)
    figure = Figure((4.2 * len(landscape.paths), 4.4), layout="constrained")
    row = figure.subplots(1, len(landscape.paths))
    for axes, (title, (path, length)) in zip(row, landscape.paths.items(), strict=True):
        shading = axes.contourf(*landscape.sides.T, height, levels=20, cmap="Blues")
        axes.scatter(*dots.T, s=3, color="0.35", linewidths=0)
        draw_path(axes, path)
        axes.set(title=f"{title}\nlength {length:.4g}", xticks=[], yticks=[], aspect="equal")
    figure.colorbar(shading, ax=row, label="energy", shrink=0.8)
    return figure


def draw_path(axes: Axes, path: np.ndarray) -> None:
    """A line (T, 2) with its ends marked."""
    ends = {"marker": "o", "markevery": [0, -1], "markersize": 8, "markeredgecolor": "white"}
    axes.plot(*path.T, color=WAY, linewidth=2, **ends)  # type: ignore[arg-type]
