"""The estimators' figure and report."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from energymap.data.codecs.rows import DISTANCES
from energymap.data.dataset import Dataset
from energymap.data.preparation import Preparation
from energymap.errors import InputError
from energymap.estimators.base import Estimator, plain, row_index
from energymap.evaluation.scores import Scoring
from energymap.stages import assess, dual, energy_map
from energymap.stages.outcome import Outcome

if TYPE_CHECKING:  # a fit that draws nothing must not wait for matplotlib
    from matplotlib.axes import Axes

    from energymap.report.page.inline import Report


class Plotting(Estimator):
    def plot(
        self, color: Any = None, path: Any = None, ax: "Axes | None" = None, *, X: Any = None
    ) -> "Axes":
        """Draw the map, in the colours and the orientation of the report.

        Parameters
        ----------
        color : a class or a number for each row.
        path : rows (T, n_features) to draw as a line, a batch of such, or what `geodesic` returned.
        ax : the matplotlib Axes to draw on. By default, those of a new pyplot figure.
        X : rows to place and show instead of the fitted ones. A loaded autoencoder needs them.
        """
        from energymap.report import figures
        from energymap.report.axes import drawn_axes

        outcome, index = self._outcome(X)
        table = _aligned(color, index, "color")
        if table.shape[1] > 1:
            raise InputError(f"color takes one value for each row, not {table.shape[1]}")
        lines = [] if path is None else self._placed_paths(path)
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(layout="constrained")[1]
        column = _values(table.iloc[:, 0]) if table.shape[1] else None
        figures.scatter(ax, outcome.embedding, column, is_label=True)
        for line in lines:
            figures.draw_path(ax, drawn_axes(outcome.embedding, path=line).values[:, :2])
        return ax

    def report(
        self,
        path: str | Path | None = None,
        columns: Any = None,
        *,
        label: str | None = None,
        image_shape: Sequence[int] | None = None,
        X: Any = None,
    ) -> "Report":
        """The command's interactive page. As a cell's last value, it shows itself in Jupyter.

        Parameters
        ----------
        path : a file to save it as.
        columns : a DataFrame of identifiers, labels and the like, with a row for each row mapped.
            A run's model leaves out those of its `dataset.drop`.
        label : the column that colours the map and is scored. By default, the first of classes.
        image_shape : (height, width) or (height, width, channels), if the rows are images.
        X : rows to place and show instead of the fitted ones. A loaded autoencoder needs them.
        """
        from energymap.report.page.inline import Report

        outcome, index = self._outcome(X)
        dataset = _with_columns(
            outcome.dataset, _aligned(columns, index, "columns"), label, self._preparation
        )
        prepared = self._preparation is not None  # by a run, which also puts channels first
        shown = dataset if image_shape is None else _as_images(dataset, image_shape, prepared)
        seed = self.random_state if isinstance(self.random_state, int) else None
        distance = getattr(self, "distance", None)
        scoring = Scoring(distance=distance if distance in DISTANCES else None)
        context, fitted, autoencoder = self._context, outcome.fitted, outcome.autoencoder
        if fitted is not None:  # a fit leaves the anchors' routes until they are needed
            fitted = replace(fitted, routing=fitted.routing.with_routes(fitted.graph))
        scores = energy_map.evaluate(
            context, scoring, dataset, outcome.embedding, seed or 0, fitted
        )
        notes = [] if fitted is None else assess.remarks(fitted, None)
        if autoencoder is not None:
            scores, notes = scores | autoencoder.health, dual.remarks(autoencoder.health)
        notes += ["Features are shown as the run prepared them, not as in its file."] * prepared
        title = f"{len(index):,} rows · {type(self).__name__} · seed {seed}"
        settings = {name: repr(value) for name, value in self.get_params(False).items()}
        outcome = replace(outcome, dataset=dataset, scores=scores, notes=notes, fitted=fitted)
        findings = replace(outcome.findings(context, title, settings), dataset=shown)
        return Report.of(findings, None if path is None else Path(path).expanduser())

    @property
    def _model(self) -> Any:
        check_is_fitted(self, ["map_", "autoencoder_"], all_or_any=any)
        return getattr(self, "map_", None) or vars(self)["autoencoder_"]

    def _outcome(self, X: Any) -> tuple[Outcome, pd.Index]:
        """The rows to show with their coordinates, and their index."""
        model, fitted = self._model, getattr(self, "map_", None)
        if X is not None:
            rows, fitted = self._rows(X), None  # the graph holds only the fitted rows
            index = row_index(X, rows)
        elif hasattr(self, "_fitted_data"):
            rows = self._fitted_data.features
            index = self._fitted_index
        elif fitted is not None:
            rows = fitted.graph.points[fitted.node_of_row] if fitted.rows is None else fitted.rows
            index = row_index(None, rows)
        else:
            raise InputError("a saved autoencoder holds no rows: pass those to show as X=")
        embedding = model.transform(rows, self._context) if fitted is None else fitted.embedding
        names = getattr(self._preparation, "feature_names", getattr(self, "feature_names_in_", []))
        if getattr(self, "distance", None) == "precomputed":  # distances are no features
            rows = model.encode(rows, self._context)
            names = [f"MDS coordinate {i + 1}" for i in range(rows.shape[1])]
        dataset = Dataset(rows, feature_names=list(map(str, names)))
        autoencoder = getattr(self, "autoencoder_", None)
        return Outcome(dataset, embedding, {}, [], fitted, autoencoder=autoencoder), index

    def _placed_paths(self, path: Any) -> list[np.ndarray]:
        path = getattr(path, "path", path) if isinstance(path, tuple) else path
        if isinstance(path, pd.DataFrame):
            return [self._model.transform(self._rows(path), self._context)]
        if (paths := np.asarray(plain(path))).ndim not in (2, 3):
            raise InputError(f"path takes rows (steps, features), not an array of {paths.shape}")
        rows: Any = paths.reshape(-1, paths.shape[-1])
        if len(names := getattr(self, "feature_names_in_", [])) == rows.shape[1]:
            rows = pd.DataFrame(rows, columns=names)
        placed = self._model.transform(self._rows(rows), self._context)
        return np.split(placed, len(placed) // paths.shape[-2])


def _aligned(values: Any, index: pd.Index, name: str) -> pd.DataFrame:
    """Values for the rows: by their labels where a pandas object has them all, else in order."""
    if values is None:
        return pd.DataFrame(index=index)
    if isinstance(values, str) or np.isscalar(values):
        raise InputError(f"{name} takes a value for each row, such as a DataFrame's column")
    table = pd.DataFrame(plain(values))
    labelled = isinstance(values, pd.Series | pd.DataFrame) and _names_rows(index)
    if labelled and table.index.is_unique and index.isin(table.index).all():
        return table.loc[index]
    if len(table) != len(index):
        raise InputError(f"{name} has {len(table):,} rows, and the map has {len(index):,}")
    return table.set_axis(index) if _names_rows(index) else table


def _names_rows(index: pd.Index) -> bool:
    return not index.equals(pd.RangeIndex(len(index)))


def _values(column: pd.Series) -> np.ndarray:
    """Numbers with NaN for gaps, or else text that is empty in them."""
    if column.dtype.kind in "iu" and not column.hasnans:
        return column.to_numpy(getattr(column.dtype, "numpy_dtype", column.dtype))
    if column.dtype.kind == "f":
        return column.to_numpy(getattr(column.dtype, "numpy_dtype", column.dtype), na_value=np.nan)
    return np.array([str(cell) for cell in column.astype(object).where(column.notna(), "")], object)


def _with_columns(
    dataset: Dataset, table: pd.DataFrame, label: str | None, preparation: Preparation | None
) -> Dataset:
    from energymap.report.palette import MOST_CLASSES, is_classes

    if _names_rows(table.index):
        table = table.reset_index(allow_duplicates=True)
    dropped = {name for name in table if preparation and preparation.drops(str(name))}
    left_out = {*dataset.feature_names, *dropped} - {label}  # the page lists the features already
    columns = {str(name): _values(cells) for name, cells in table.items() if name not in left_out}
    if label is not None and label not in columns:
        raise InputError(f"label={label!r} is none of the columns: {', '.join(columns) or 'none'}")
    most = min(MOST_CLASSES, len(table) // 2)
    classed = (n for n, x in columns.items() if is_classes(x, True) and len(pd.unique(x)) <= most)
    return replace(dataset, columns=columns, label=label or next(classed, None))


def _as_images(dataset: Dataset, shape: Sequence[int], prepared: bool) -> Dataset:
    if len(shape) not in (2, 3) or prod(shape) != (width := dataset.features.shape[1]):
        raise InputError(
            "image_shape must be (height, width) or (height, width, channels) with "
            f"{dataset.features.shape[1]:,} values in all, not {shape}"
        )
    if len(shape) == 2:
        return replace(dataset, shape=(1, *shape))
    channels_first = np.arange(width).reshape(shape).transpose(2, 0, 1)
    features = dataset.features if prepared else dataset.features[:, channels_first.ravel()]
    return replace(dataset, features=features, shape=channels_first.shape)
