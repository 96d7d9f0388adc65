"""The work of the `encode` stage: from a data set's rows to distinct points."""

from dataclasses import replace

import numpy as np

from energymap.context import Context
from energymap.data.codecs.base import Codec, Encoding, encode, has_decoder, readable
from energymap.data.codecs.identity import Identity
from energymap.data.codecs.pca import Directions, Pca, Projection
from energymap.data.codecs.pretrained import ImageFeatures, Pretrained
from energymap.data.dataset import Dataset
from energymap.errors import InputError
from energymap.neighbours.blocks import Rows, by_blocks
from energymap.neighbours.distinct import distinct_rows


def encode_distinct(
    encoding: Encoding, rows: Rows, shape: tuple[int, ...] | None, context: Context
) -> tuple[Codec, np.ndarray, np.ndarray]:
    """The fitted codec, the distinct points (m, D), and each row's point (n,).

    Rows are fitted and encoded in the order of `distinct_rows`, so a shuffle changes no point.
    """
    first, copy_of = distinct_rows(rows)
    if len(first) < 2:
        found = "there is 1 sample" if len(copy_of) == 1 else f"all {len(copy_of)} rows are equal"
        raise InputError(f"a map needs at least two different rows, and {found}")
    codec, points = _fit_encode(encoding, rows, first, shape, context)
    if isinstance(codec, Identity):
        return codec, points, copy_of
    kept, point_of = distinct_rows(points)  # rows that differ may still encode alike
    if len(kept) < 2:
        raise InputError("a map needs at least two different rows, and these all encode alike")
    return codec, points[kept], point_of[copy_of]


def _fit_encode(
    encoding: Encoding,
    rows: Rows,
    chosen: np.ndarray,
    shape: tuple[int, ...] | None,
    context: Context,
) -> tuple[Codec, np.ndarray]:
    if isinstance(encoding, Pca):  # it needs no copy of all the rows
        linear = encoding.fit(rows, shape, chosen)
        return linear, by_blocks(lambda block: linear.encode(block, context), rows, chosen)
    rows = readable(encoding, rows[chosen])
    if isinstance(encoding, Pretrained):
        return encoding.fit_encode(rows, shape, context)
    codec = encoding.fit(rows, shape)
    return codec, encode(codec, rows, context)


def as_scored(dataset: Dataset, codec: Codec, points: np.ndarray, point_of: np.ndarray) -> Dataset:
    """The data set whose distances a map should keep.

    A codec without a decoder replaces the rows' distances instead of approximating them, so
    the map is compared with its points.
    """
    return dataset if has_decoder(codec) else replace(dataset, features=points[point_of])


def encoding_notes(dataset: Dataset, codec: Codec) -> list[str]:
    if isinstance(codec, ImageFeatures):
        return ["Scores compare the map with the encoder's features, not with the pixels."]
    if (
        dataset.shape
        and dataset.shape[0] == 3
        and isinstance(codec, Identity | Projection | Directions)
    ):
        return [
            "These colour images are compared pixel by pixel. For photographs, "
            "encode=pretrained compares what they show, and gives a far better map."
        ]
    return []
