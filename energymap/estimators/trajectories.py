"""EnergyMap's methods for paths through the data."""

from typing import TYPE_CHECKING, Any, NamedTuple
from warnings import warn

import numpy as np
from scipy.sparse import isspmatrix
from sklearn.utils.validation import check_is_fitted

from energymap.data.loading import dense
from energymap.errors import InputError
from energymap.estimators.base import Estimator, plain
from energymap.geometry.solver import Unrefined
from energymap.stages import paths
from energymap.stages.fitted import FittedMap

if TYPE_CHECKING:
    from pandas import DataFrame


class Geodesic(NamedTuple):
    """For batches of pairs, each field has one more leading axis."""

    path: np.ndarray  # (T, n_features), from exactly the start to exactly the end
    length: Any  # Riemannian, in the codec's space
    converged: Any


class Trajectories(Estimator):
    map_: FittedMap

    def inverse_transform(self, Z: Any) -> np.ndarray:
        """Rows that map to Z, or at least as near to it as any fitted row does."""
        check_is_fitted(self, "map_")
        rows = paths.inverse_transform(self.map_, self._coordinates(Z), self._context)
        return self._as_given(rows)

    def geodesic(self, start: Any, end: Any) -> Geodesic:
        """The path along the data between two rows, fitted or new.

        Two tables of rows give a path for each pair, and one row beside a table gives a path
        between it and each row of the table.
        """
        check_is_fitted(self, "map_")
        (starts, one_start), (ends, one_end) = self._some_rows(start), self._some_rows(end)
        if len(starts) != len(ends) and 1 not in (len(starts), len(ends)):
            raise InputError(f"{len(starts)} starts cannot be paired with {len(ends)} ends")
        a, b = np.broadcast_arrays(*(self.map_.encode(x, self._context) for x in (starts, ends)))
        found = paths.geodesic(self.map_, a.copy(), b.copy(), self._context)
        points, lengths, converged = (part.cpu().numpy() for part in found)
        if not (converged.all() or isinstance(self.map_.solver, Unrefined)):
            warn(
                f"{(~converged).sum()} of {len(converged)} paths did not converge, and are their "
                "graph routes or only partly refined. refine=Newton(steps=100) allows more steps.",
                stacklevel=2,
            )
        pairs = np.stack(np.broadcast_arrays(starts, ends), axis=1)
        rows = self._as_given(paths.path_rows(self.map_, points, pairs, self._context))
        if one_start and one_end:
            return Geodesic(rows[0], lengths.item(), converged.item())
        return Geodesic(rows, lengths, converged)

    def distances_from(self, X: Any) -> np.ndarray:
        """The distance along the data from a row, fitted or new, to every fitted row.

        From a root cell this is a pseudotime. A table of q rows gives (q, fitted rows).
        """
        check_is_fitted(self, "map_")
        rows, single = self._some_rows(X)
        found = paths.distances_from(self.map_, self.map_.encode(rows, self._context))
        return found[0] if single else found

    def nearest_rows(self, path: Any) -> Any:
        """The indices of the fitted rows that a path passes: each once, in order.

        A batch of paths gives a list.
        """
        check_is_fitted(self, "map_")
        path = path.path if isinstance(path, Geodesic) else path
        if np.ndim(path) == 3:
            return [self.nearest_rows(one) for one in path]
        return paths.nearest_rows(self.map_, self.map_.encode(self._path(path), self._context))

    def changes_along(self, path: Any, data: Any = None) -> "DataFrame":
        """The features ranked by how much they change along one path, and where they do.

        Parameters
        ----------
        path : rows (T, n_features), or the result of `geodesic`.
        data : other values of the fitted rows to rank instead, such as genes for a map of their
            principal components: a DataFrame, an AnnData or a matrix. A model from `annotate`
            ranks the genes of its AnnData.

        Returns
        -------
        A DataFrame indexed by feature, with the largest `range` (maximum less minimum) first.
        `change` is `end - start`. `position` is where half of the feature's movement is done and
        `peak` where it is highest, from 0 at the start to 1 at the end.
        """
        from energymap.geometry.changes import changes_along, named_values

        check_is_fitted(self, "map_")
        rows = self._path(path.path if isinstance(path, Geodesic) else path)
        data = getattr(self, "adata_", None) if data is None else data
        if data is None:
            names = getattr(self, "feature_names_in_", []) if self._preparation is None else []
            return changes_along(rows, self.map_.feature_names or list(names))
        table, names = named_values(plain(data), len(self.map_.node_of_row))
        points = self.map_.encode(rows, self._context)
        return changes_along(paths.decoder(self.map_, self._context).along(points, table), names)

    def _some_rows(self, given: Any) -> tuple[np.ndarray, bool]:
        """Dense rows, and whether they were given as a single row."""
        given = plain(given)
        shape, width = np.shape(given), self.map_.n_features
        image = len(shape) > 1 and np.prod(shape) == width != shape[-1]
        # A row of a SciPy matrix, unlike one of an array, has two axes.
        single = len(shape) == 1 or image or (isspmatrix(given) and shape[0] == 1)
        if hasattr(given, "to_frame"):
            given = given.to_frame().T.infer_objects()
        elif single:
            given = np.reshape(dense(given), (1, -1))
        return dense(self._rows(self._named(given))), single

    def _path(self, path: Any) -> np.ndarray:
        if np.ndim(path) != 2:
            raise InputError(f"a path has shape (steps, features), not {np.shape(path)}")
        return dense(self._rows(self._named(plain(path))))

    def _named(self, rows: Any) -> Any:
        """A path is an array even where the fitted columns had names, so it needs no warning."""
        names = getattr(self, "feature_names_in_", None)
        if names is None or not isinstance(rows, np.ndarray) or rows.shape[1:] != names.shape:
            return rows
        from pandas import DataFrame

        return DataFrame(rows, columns=names).infer_objects()
