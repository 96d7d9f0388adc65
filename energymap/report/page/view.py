"""Everything that the page's script draws. It fits a given room, whatever the data's size."""

from functools import partial
from itertools import chain

import numpy as np
from scipy.spatial.distance import cdist

from energymap.context import Context
from energymap.data.codecs.pca import Pca
from energymap.neighbours.blocks import by_blocks
from energymap.neighbours.sampling import sample
from energymap.report import faults, palette
from energymap.report.axes import drawn_axes, principal_axes
from energymap.report.findings import Findings, Geometry
from energymap.report.page import columns, ways, words
from energymap.report.page.packing import Json, pack, pack_coordinates, size
from energymap.report.page.pictures import pictures

MOST_ROWS = 100_000
_PICTURES_SHARE = 0.8  # of the room that the map and its graph leave


def view_of(findings: Findings, room: int) -> Json:
    """A dot is a row that is on the page. `room` is in bytes."""
    dataset, geometry = findings.dataset, findings.geometry
    rows = _shown_rows(findings)
    names, axes = drawn_axes(findings.embedding, findings.axis_names)
    axes = axes[rows]
    wide, chosen = dataset.features, rows
    if geometry is not None:
        wide, chosen = geometry.points, geometry.node_of_row[rows]
    narrow = partial(Pca().fit(wide, None, chosen).encode, context=Context())
    points = by_blocks(narrow, wide, chosen)
    view = {
        "count": len(findings.embedding),
        "features": len(dataset.inputs) or dataset.features.shape[1],
        "label": dataset.label,
        "preferred": ["distance_from_root", dataset.label, *dataset.truth, "outlier_score"],
        "components": findings.embedding.shape[1],
        "rows": pack(rows, "i4"),
        "names": names,
        "axes": [pack_coordinates(axis) for axis in axes.T],
        "nearest": pack(faults.nearest_others(points), "i4"),
        "faults": _faults(findings, rows, points),
        "palette": {"missing": palette.MISSING, "shades": palette.SHADES, "errors": palette.ERRORS},
        **dict.fromkeys(("graph", "geodesics", "space", "pictures")),
    }
    if geometry is not None:
        view["graph"] = ways.graph(geometry.links, chosen)
        waypoints = np.empty((0, 0, points.shape[1]))
        if (refined := geometry.refined) is not None:
            kept, first = np.unique(chosen, return_index=True)
            ends = first[np.searchsorted(kept, refined.ends)]
            waypoints = narrow(np.concatenate(refined.waypoints))
            waypoints = waypoints.reshape(len(ends), -1, points.shape[1])
            view["geodesics"] = ways.geodesics(refined, ends, waypoints, points, axes)
        view["space"] = _space(points, waypoints)
    view["results"] = [
        columns.column(name, values[rows].astype("f4"), "result")
        | {"about": words.COLOURINGS[name]}
        for name, values in findings.measures.items()
    ]
    room -= size(view)
    if dataset.shape:
        view["pictures"] = pictures(dataset, rows, int(_PICTURES_SHARE * room))
        room -= size(view["pictures"])
    given = chain(columns.side_columns(dataset, rows), columns.feature_columns(dataset, rows))
    view["columns"] = columns.fitting(given, rows, room)
    view["left_out"] = len(dataset.columns) + columns.feature_count(dataset) - len(view["columns"])
    return view | {"shown": len(rows)}


def _shown_rows(findings: Findings) -> np.ndarray:
    """Ascending: all rows, or a sample and the ends of the refined paths."""
    rows, geometry = sample(np.arange(len(findings.embedding)), MOST_ROWS, 0), findings.geometry
    if geometry is None or geometry.refined is None:
        return rows
    return np.union1d(rows, _first_rows(geometry, geometry.refined.ends))


def _first_rows(geometry: Geometry, nodes: np.ndarray) -> np.ndarray:
    return np.unique(geometry.node_of_row, return_index=True)[1][nodes]


def _faults(findings: Findings, rows: np.ndarray, points: np.ndarray) -> list[Json]:
    """Like the scores, they are measured on all of the embedding's columns."""
    embedding, found = findings.embedding, {}
    if (geometry := findings.geometry) is not None:
        some = sample(np.arange(len(geometry.landmarks)), faults.REFERENCES, 0)
        wanted = geometry.distances[np.ix_(some, geometry.node_of_row[rows])].astype(float)
        mapped = cdist(embedding[_first_rows(geometry, geometry.landmarks[some])], embedding[rows])
        found["distance error"] = faults.distance_error(wanted, mapped)
    found["false neighbours"] = faults.false_neighbours(points, embedding[rows])
    return [
        columns.column(name, shares.round(3), "result")
        | {"about": words.fault(name, findings), "median": float(np.median(shares))}
        for name, shares in found.items()
    ]


def _space(points: np.ndarray, waypoints: np.ndarray) -> Json | None:
    """The dots and the refined paths on two axes of the data's own space."""
    if (width := points.shape[1]) < 2:
        return None
    centre, directions = principal_axes(points, 2) if width > 2 else (points[0], np.eye(2))
    dots, lines = ((x.reshape(-1, width) - centre) @ directions for x in (points, waypoints))
    return {
        "projected": width > 2,
        "axes": [pack(axis) for axis in dots.T],
        "paths": [pack(axis) for axis in lines.T],
    }
