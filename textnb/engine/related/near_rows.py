"""Near copies of table rows and vectors: rows with one cell changed, and rows with a little noise added."""

from __future__ import annotations

import numpy as np

from textnb.engine.related.equal_rows import MANY_VALUES, Rows
from textnb.engine.related.fingerprints import Fingerprints
from textnb.engine.related.near_texts import NEAR_COPY, Links
from textnb.engine.related.twins import MOST_TWINS, twin_distances
from textnb.util.arrays import row_blocks, run_offsets
from textnb.util.scramble import scrambled

_BY_CHANCE = 1e-3  # the share of independent rows that may be taken for near copies
_CLOSE = 0.05  # A distance is close if this share of independent rows would have a neighbour within it.
_EXCESS = 3  # If so many times as many do, rows were copied, and the data may show how far the copies lie.
_NEIGHBOURHOOD = 32  # rows
_WIDEST = 0.4  # of a neighbourhood's radius. In many dimensions, chance alone would allow nearly all of it.
_PROBES = 200
_PROBED_PAIRS = 2_000_000
_FEWEST_PROBES_WITH_A_TWIN = 3
_ORDERS = 8
_PLANES = 32


class SortedKeys:
    """Several keys for each row. Rows are compared only with their neighbours in the order of each key."""

    def __init__(self, keys: np.ndarray) -> None:
        """`keys` is (orders, rows)."""
        self._orders = keys.argsort(axis=1, kind="stable")
        self._sorted = np.take_along_axis(keys, self._orders, axis=1)

    def neighbours(self, keys: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Return pairs of neighbours, (orders, pairs) each: among the rows, or of a row with these keys and a row."""
        if keys is None:
            return self._orders[:, 1:], self._orders[:, :-1]
        places = np.array([ours.searchsorted(theirs) for ours, theirs in zip(self._sorted, keys, strict=True)])
        places = np.hstack([places - 1, places]).clip(0, self._orders.shape[1] - 1)
        return np.tile(np.arange(keys.shape[1]), (len(keys), 2)), np.take_along_axis(self._orders, places, axis=1)


class OneCellApart:
    """Rows that agree in every other column, where those are too many or too varied to agree by chance."""

    def __init__(self, rows: Rows) -> None:
        chances = np.array([_chance_of_agreeing(column) for column in rows.keys()])  # noqa: SIM118
        self._columns = (rows.count * len(chances) * chances.prod() < _BY_CHANCE * chances).nonzero()[0]
        self._keys = self._keys_of(rows)
        self._index = SortedKeys(self._keys)

    def links(self, others: Rows | None = None) -> Links:
        if not len(self._columns):
            return Links.join([])
        keys = self._keys if others is None else self._keys_of(others)
        first, second = self._index.neighbours(None if others is None else keys)
        equal = np.take_along_axis(keys, first, axis=1) == np.take_along_axis(self._keys, second, axis=1)
        return Links(first[equal], second[equal], np.full(equal.sum(), NEAR_COPY))

    def _keys_of(self, rows: Rows) -> np.ndarray:
        """Hash each row without each column in turn."""
        cells = _cell_hashes(rows)
        return (cells.sum(axis=0) - cells[self._columns]).reshape(len(self._columns), rows.count)


class CloseTogether:
    """Rows that are far closer than the density around them explains."""

    def __init__(self, rows: Rows) -> None:
        self._scales = [_centre_and_scale(column) for column in rows.columns]
        is_varied = [
            column.dtype.kind == "f" and len(run_offsets(np.sort(column))) > MANY_VALUES for column in rows.columns
        ]
        self._radius = 0.0
        if rows.count > 2 * _NEIGHBOURHOOD and (rows.vectors is not None or sum(is_varied) > 1):
            self._points = self._points_of(rows)
            self._radius = _radius_of_copies(self._points)
        if self._radius:
            random = np.random.default_rng(0)
            self._normals = random.standard_normal((_ORDERS * _PLANES, self._points.shape[1]), np.float32)
            anchors = self._points[random.integers(rows.count, size=len(self._normals))]
            self._offsets = np.einsum("ij,ij->i", anchors, self._normals)
            self._index = SortedKeys(self._sides(self._points))

    def links(self, others: Rows | None = None) -> Links:
        if not self._radius:
            return Links.join([])
        points = self._points if others is None else self._points_of(others)
        links = []
        for first, second in zip(*self._index.neighbours(None if others is None else self._sides(points)), strict=True):
            distances = np.linalg.norm(points[first] - self._points[second], axis=1) / self._radius
            links.append(Links(first, second, 1 - (1 - NEAR_COPY) * distances).take(distances < 1))
        return Links.join(links)

    def _points_of(self, rows: Rows) -> np.ndarray:
        """Standardise the numbers, and put each category at a corner of a small cube."""
        parts = [] if rows.vectors is None else [rows.vectors]
        for column, (centre, scale) in zip(rows.columns, self._scales, strict=True):
            if column.dtype == np.uint64:
                parts.append(_mixed(column)[:, None] >> np.arange(58, 64, dtype=np.uint64) & np.uint64(1))
            else:
                parts.append(((column - centre) / scale)[:, None])
        with np.errstate(over="ignore"):
            points = np.hstack(parts, dtype=np.float32, casting="unsafe")
        return np.nan_to_num(points.clip(-1e9, 1e9, out=points), copy=False)

    def _sides(self, points: np.ndarray) -> np.ndarray:
        """Return (orders, rows) keys whose bits say on which side of some random planes each point is."""
        sides = [np.packbits(points[rows] @ self._normals.T > self._offsets, axis=1) for rows in row_blocks(points)]
        return np.vstack(sides).view(">u4").T.astype(np.uint32)


def cell_bags(rows: Rows) -> Fingerprints:
    """Return each row's cells, but for the missing numbers."""
    present = np.array([~np.isnan(column) for column in rows.columns], bool).reshape(len(rows.columns), rows.count)
    return Fingerprints.of(_cell_hashes(rows).T[present.T], present.sum(axis=0))


def _cell_hashes(rows: Rows) -> np.ndarray:
    """Return (columns, rows) hashes, which differ for one value in two columns."""
    hashes = [_mixed(_mixed(keys) + np.uint64(at)) for at, keys in enumerate(rows.keys())]
    return np.array(hashes, np.uint64).reshape(len(hashes), rows.count)


def _radius_of_copies(points: np.ndarray) -> float:
    """Return the distance within which rows are near copies, or 0 if some probes show that hardly any are.

    In d dimensions, a ball of a tenth of the radius has 0.1 ** d as many independent rows.
    """
    count = int(np.clip(_PROBED_PAIRS // len(points), 20, _PROBES))
    probes = points[:: max(len(points) // count, 1)].astype(float)
    squares = np.hstack([_squared_distances(probes, points[rows].astype(float)) for rows in row_blocks(points)])
    nearest = np.sqrt(np.sort(np.partition(squares, _NEIGHBOURHOOD)[:, : _NEIGHBOURHOOD + 1]))  # 0 is the probe
    radii = np.sort(nearest[:, -1])
    growth = np.sort(nearest[:, -1] / nearest[:, _NEIGHBOURHOOD // 2].clip(1e-30))[len(probes) // 2]
    # Twice the rows lie within `growth` times the radius, so 1 / d is its logarithm.
    shares = (np.array([_BY_CHANCE, _CLOSE]) / _NEIGHBOURHOOD) ** np.log2(max(growth, 1))
    radius, close = shares.clip(max=[_WIDEST, 1]) * radii[len(radii) // 4]
    if np.mean(nearest[:, 1] < close) >= _EXCESS * _CLOSE:
        radius = max(radius, twin_distances(nearest[:, 1 : MOST_TWINS + 2]).max())
    return float(radius) if np.count_nonzero(nearest[:, 1] < radius) >= _FEWEST_PROBES_WITH_A_TWIN else 0.0


def _squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return ((first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T).clip(0)


def _centre_and_scale(column: np.ndarray) -> tuple[float, float]:
    """Return the median, and half the range of the middle two thirds, which one wild cell does not stretch."""
    values = np.sort(column[np.isfinite(column)]).astype(float)
    if not len(values):
        return 0.0, 1.0
    low, middle, high = values[len(values) * np.array([1, 3, 5]) // 6]
    return middle, (high - low) / 2 or values[-1] - values[0] or 1.0


def _chance_of_agreeing(keys: np.ndarray) -> float:
    shares = np.unique(keys, return_counts=True)[1] / len(keys)
    return float(shares @ shares)


def _mixed(keys: np.ndarray) -> np.ndarray:
    """The bits of round numbers differ only at the top, where multiplying alone would lose them."""
    return scrambled(keys ^ keys >> np.uint64(32))
