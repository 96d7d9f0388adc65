"""Runs' maps side by side. On one data set, a class or a value has one colour in all of them."""

import io
import re
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from energymap.neighbours.sampling import sample
from energymap.records import replacing
from energymap.report import palette
from energymap.report.axes import drawn_axes
from energymap.report.compare.groups import Row
from energymap.report.compare.runs import Run
from energymap.report.figures import PRINT_DPI
from energymap.report.files import as_text

_MOST_DOTS = 20_000
_MOST_KEYS = 40
_WIDTH = 7.0  # inches: a paper's two columns
_MOST_ACROSS = 5


@dataclass
class Map:
    row: Row
    run: Run
    plane: np.ndarray  # (dots, 2)
    values: np.ndarray | None  # (dots,) of the colouring column

    @property
    def seed(self) -> int:
        return self.run.settings["seed"]

    @property
    def caption(self) -> str:
        width = self.row.width
        view = {1: "1 column, with jitter", 2: ""}.get(width, f"a plane of {width} columns")
        return ", ".join(filter(None, [self.row.details, view]))


class Gallery:
    """The maps of the rows of one data set."""

    def __init__(self, rows: list[Row]) -> None:
        self.title = rows[0].data
        runs = [(row, run) for row in rows for run in row.runs if run.file("embedding.csv")]
        self.column = next((name for _, run in runs if (name := _colouring(run))), None)
        self.maps = [Map(row, run, *_read(run, self.column)) for row, run in runs]
        self.keys: dict[str, str] = {}  # the colour of each class
        self.scale: ScalarMappable | None = None
        if not (coloured := [each for each in self.maps if each.values is not None]):
            return
        values = _typed(np.concatenate([each.values for each in coloured]))
        parts = np.cumsum([len(each.plane) for each in coloured])[:-1]
        for each, part in zip(coloured, np.split(values, parts), strict=True):
            each.values = part
        if all(palette.is_classes(part, is_label=True) for part in np.split(values, parts)):
            names = palette.classes(values).names
            self.keys = dict(zip(names, palette.class_colours(len(names)), strict=True))
        else:
            shades = LinearSegmentedColormap.from_list("shades", palette.SHADES)
            span = Normalize(*palette.shaded_range(values))
            self.scale = ScalarMappable(span, shades.with_extremes(bad=palette.MISSING))

    def colours(self, shown: Map) -> np.ndarray:
        """RGBA, for each dot or for all."""
        if shown.values is None:
            return to_rgba_array(palette.class_colours(1))
        if self.scale:
            return self.scale.to_rgba(shown.values)
        codes, names = palette.classes(shown.values)
        return to_rgba_array([*(self.keys[name] for name in names), palette.MISSING])[codes]

    def thumbnail(self, shown: Map) -> bytes:
        figure = Figure((3, 3))
        self._draw(figure.add_axes((0, 0, 1, 1), frame_on=False), shown, side=3)
        figure.savefig(file := io.BytesIO(), format="png", dpi=120)
        return file.getvalue()

    def figure(self) -> Figure:
        """A panel for each row, at the seed that most rows have."""
        seeds = [each.seed for each in self.maps]
        usual = max(sorted(set(seeds)), key=seeds.count)
        by_row: dict[int, Map] = {}
        for each in self.maps:
            if id(each.row) not in by_row or each.seed == usual:
                by_row[id(each.row)] = each
        down = ceil(len(by_row) / _MOST_ACROSS)
        across = ceil(len(by_row) / down)
        side = _WIDTH / max(across, 3)
        keys = list(self.keys)[:_MOST_KEYS]
        longest = max(map(len, keys), default=0)
        key_columns = max(int(side * across / (0.4 + 0.06 * longest)), 1)
        below = 0.3 + 0.16 * ceil(len(keys) / key_columns)
        figure = Figure((side * across, (side + 0.4) * down + 0.3 + below), layout="constrained")
        figure.suptitle(f"{self.title}, seed {usual}", fontsize=9, parse_math=False)
        for place, each in enumerate(by_row.values()):
            axes = figure.add_subplot(down, across, place + 1, box_aspect=1)
            self._draw(axes, each, side)
            other = f", seed {each.seed}" * (each.seed != usual)
            axes.set_title(each.row.method + other, fontsize=9, parse_math=False)
            axes.set_xlabel(fill(each.caption, int(19 * side)), fontsize=6, parse_math=False)
            axes.spines[:].set(color="0.8", linewidth=0.5)
        if self.scale:
            bar = figure.colorbar(self.scale, ax=figure.axes, location="bottom", shrink=0.4)
            bar.set_label(str(self.column), fontsize=8, parse_math=False)
            bar.ax.tick_params(labelsize=7)
        elif keys:
            self._legend(figure, keys, key_columns)
        return figure

    def _legend(self, figure: Figure, keys: list[str], columns: int) -> None:
        dots = [Line2D([], [], ls="", marker="o", ms=4, color=self.keys[key]) for key in keys]
        part = f" ({len(keys)} of {len(self.keys):,})" * (len(keys) < len(self.keys))
        legend = figure.legend(
            dots,
            [""] * len(dots),  # matplotlib would drop a name that starts with an underscore
            loc="outside lower center",
            ncols=columns,
            frameon=False,
            handletextpad=0,
            columnspacing=0.8,
            fontsize=7,
            title=f"{self.column}{part}",
            title_fontsize=8,
        )
        legend.get_title().set_parse_math(False)
        for text, key in zip(legend.get_texts(), keys, strict=True):
            text.set(text=key, parse_math=False)

    def _draw(self, axes: Axes, shown: Map, side: float) -> None:
        size = float(np.clip(1000 * side**2 / len(shown.plane), 0.3, 12))
        x, y = shown.plane.T
        axes.scatter(x, y, s=size, c=self.colours(shown), linewidths=0, rasterized=True)
        axes.set(xticks=[], yticks=[])
        if shown.row.width > 1:
            axes.set_aspect("equal", adjustable="datalim")


def galleries(rows: list[Row]) -> list[Gallery]:
    titles = dict.fromkeys(row.data for row in rows)
    found = [Gallery([row for row in rows if row.data == title]) for title in titles]
    return [gallery for gallery in found if gallery.maps]


def write_pdf(found: list[Gallery], path: Path) -> None:
    """A page for each data set. Text stays text, in fonts that publishers accept."""
    undated = {"CreationDate": None}
    with (
        replacing(path) as partial,
        rc_context({"pdf.fonttype": 42}),
        PdfPages(partial, metadata=undated) as pages,
    ):
        for gallery in found:
            pages.savefig(gallery.figure(), dpi=PRINT_DPI)


def _colouring(run: Run) -> str | None:
    """Runs of the first release did not record it."""
    dataset = run.settings["dataset"]
    names = list(pd.read_csv(run.folder / "embedding.csv", nrows=0))
    own = [name for name in names if not re.fullmatch(r"z\d+", name)]
    guesses = [run.colour, dataset.get("label"), "label", *(dataset.get("truth") or [])]
    guesses += own * (run.choices["dataset"] != "file")
    return next((name for name in guesses if as_text(name) in own), None)


def _read(run: Run, column: str | None) -> tuple[np.ndarray, np.ndarray | None]:
    heading = as_text(column)
    table = pd.read_csv(
        run.folder / "embedding.csv", dtype={heading: str}, keep_default_na=False, low_memory=False
    )
    plane = drawn_axes(table.iloc[:, : _width(table)].to_numpy(float)).values[:, :2]
    # Shuffled, so that no class is drawn over the rest.
    rows = np.random.default_rng(0).permutation(sample(np.arange(len(table)), _MOST_DOTS, 0))
    if heading not in table:
        return plane[rows], None
    cells = table[heading].to_numpy(object)[rows]
    return plane[rows], np.array([c[1:] if as_text(c[1:]) == c else c for c in cells], object)


def _width(table: pd.DataFrame) -> int:
    return sum(name == f"z{place + 1}" for place, name in enumerate(table))


def _typed(cells: np.ndarray) -> np.ndarray:
    """Numbers, unless that would lose a cell or merge two, as 1.1 and 1.10."""
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    given = cells != ""
    whole = not np.isnan(numbers[given]).any() and len(set(numbers[given])) == len(
        set(cells[given])
    )
    return numbers if whole else cells
