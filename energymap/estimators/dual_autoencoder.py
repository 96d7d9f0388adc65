"""The dual autoencoder as a scikit-learn transformer."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from energymap.autoencoder.fitted import FittedAutoencoder
from energymap.autoencoder.loss import Loss
from energymap.errors import require_count, require_weight
from energymap.estimators.plotting import Plotting
from energymap.stages.dual import fit_autoencoder, remarks
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner
from energymap.training.autoencoder.options import Autoencoder


class DualAutoencoder(Plotting):
    """A Poincare-ball autoencoder and its Euclidean twin, trained together without labels.

    `transform` gives the ball code's logarithm at the origin, then the Euclidean code.

    Parameters
    ----------
    code_size : int, default=16
        The columns of each branch's code, so `transform` gives twice as many.
    hidden : sequence of int or None, default=None
        The encoders' hidden widths, which the decoders mirror. None is the paper's: 256, 64, 32,
        or 512, 256, 64 for rows of 3,072 columns or more.
    curvature : float, default=0.1
        c > 0. The ball has curvature -c and radius 1 / sqrt(c).
    n_neighbors : int, default=10
        The rows that each row's code is drawn towards.
    distance : {"euclidean", "cosine"}, default="euclidean"
        Under "cosine", only a row's direction is encoded.
    neighbor_weight : float, default=0.1
        The weight of the geodesic and the Euclidean neighbour terms.
    alpha : float, default=0.001
        The weight of the term that aligns the branches.
    epochs : int or None, default=None
        Passes over the rows. None is 20, or as many as make 1,000 steps.
    batch_size : int, default=128
        Rows in a step: half are drawn, and half are their neighbours.
    learning_rate : float, default=0.004
        Adam's peak rate, between a warm-up and a linear decay.
    device : str, default="cpu"
        Where torch computes: "cpu", "cuda" or "cuda:N".
    verbose : bool, default=False
        Whether training shows progress.
    random_state : int, RandomState or None, default=0
        The seed.

    Attributes
    ----------
    health_ : dict of str to float
        `unreconstructed`, `code_spread`, `code_rank`, `ball_radius` and `clipped_share`.
    n_features_in_ : int
        The columns of the fitted rows.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from energymap import DualAutoencoder
    >>> X = load_digits().data
    >>> model = DualAutoencoder(code_size=8, epochs=10).fit(X)
    >>> Z = model.transform(X)  # 8 columns from the ball, then 8 Euclidean ones
    >>> Z.shape, model.inverse_transform(Z).shape
    ((1797, 16), (1797, 64))
    >>> model.health_["unreconstructed"] < 0.3  # the share of variance that decoding misses
    True
    """

    def __init__(
        self,
        code_size: int = Autoencoder.code_size,
        *,
        hidden: Sequence[int] | None = None,
        curvature: float = Autoencoder.curvature,
        n_neighbors: int = Autoencoder.n_neighbors,
        distance: str = Autoencoder.distance,
        neighbor_weight: float = Loss.geodesic,
        alpha: float = Loss.alignment,
        epochs: int | None = Autoencoder.epochs,
        batch_size: int = Autoencoder.batch_size,
        learning_rate: float = Autoencoder.learning_rate,
        device: str = "cpu",
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = Plan.seed,
    ) -> None:
        self.code_size = code_size
        self.hidden = hidden
        self.curvature = curvature
        self.n_neighbors = n_neighbors
        self.distance = distance
        self.neighbor_weight = neighbor_weight
        self.alpha = alpha
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.verbose = verbose
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Train on rows (n, D): an array, DataFrame, tensor or sparse matrix. `y` is ignored."""
        if self.epochs is not None:
            require_count("epochs", self.epochs)
        require_weight("neighbor_weight", weight := self.neighbor_weight)
        require_weight("alpha", self.alpha)
        require_count("random_state", seed := self._seed(), 0)
        model = Autoencoder(
            **{name: getattr(self, name) for name in _SHARED},
            loss=Loss(geodesic=weight, euclidean=weight, alignment=self.alpha),
        )
        rows = self._rows(X, reset=True)
        self.autoencoder_ = fit_autoencoder(rows, None, model, seed, Runner(self._context))
        self.autoencoder_.feature_names = list(getattr(self, "feature_names_in_", []))
        for note in remarks(self.health_):
            warnings.warn(note, stacklevel=2)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The codes (n, 2 * code_size) of any rows, fitted or new."""
        check_is_fitted(self, "autoencoder_")
        return self.autoencoder_.transform(self._rows(X), self._context)

    def inverse_transform(self, Z: ArrayLike) -> np.ndarray:
        """The mean of the two decoders' rows."""
        check_is_fitted(self, "autoencoder_")
        return self.autoencoder_.inverse_transform(self._coordinates(Z), self._context)

    def save(self, folder: str | Path) -> None:
        """Write the fitted model to a folder, without pickle."""
        check_is_fitted(self, "autoencoder_")
        self.autoencoder_.save(Path(folder))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open what `save` wrote, or a run's `model/`."""
        fitted = FittedAutoencoder.load(Path(folder))
        settings: Any = fitted.settings
        model = cls(
            **{name: getattr(settings, name) for name in _SHARED},
            neighbor_weight=settings.loss.geodesic,
            alpha=settings.loss.alignment,
            random_state=fitted.seed,
        )
        model.autoencoder_, model.n_features_in_ = fitted, fitted.n_features
        if fitted.feature_names:
            model.feature_names_in_ = np.array(fitted.feature_names, dtype=object)
        return model

    @property
    def health_(self) -> dict[str, float]:
        return self.autoencoder_.health

    @property
    def _n_features_out(self) -> int:
        return self.autoencoder_.code_width


# The parameters that the settings have under the same name.
_SHARED = (
    *("code_size", "hidden", "curvature", "n_neighbors", "distance"),
    *("epochs", "batch_size", "learning_rate"),
)
