"""Dense models in two dimensions: the decision regions over two features, or else Fisher's view."""

from typing import Any, NamedTuple

import numpy as np

from textnb.classifiers.gaussian.covariance import FORMS, Covariances, Shrinkage
from textnb.classifiers.gaussian.units import share_a_unit
from textnb.data.records import Batch
from textnb.engine.sampling import Budget
from textnb.features.embeddings.embedding import Embedding
from textnb.features.table.column import Column
from textnb.features.table.schema import Schema
from textnb.model import Model
from textnb.report import Results
from textnb.report.measure.judge import Judge
from textnb.report.measure.truth import Truth
from textnb.stats.moments import Moments

BUDGET = Budget(rows=4_000)
_DRAWN = 1_500  # records
_GRID = 140
_MOST_COLUMNS = 1_100
_MOST_CATEGORIES = 12
_ROWS_PER_COLUMN = 10  # With fewer, Fisher's axes separate even random classes, so they are fitted on other records.


class _Feature(NamedTuple):
    name: str
    points: np.ndarray  # where the records lie; NaN if missing
    categories: tuple[str, ...] = ()  # if there are any, they lie at 0, 1, ...

    @property
    def grid(self) -> np.ndarray:
        if self.categories:
            return np.linspace(-0.499, len(self.categories) - 0.501, _GRID)
        low = np.nanmin(self.points)
        high = np.nanmax(self.points)
        margin = (high - low or abs(high) or 10) / 25
        return np.linspace(low - margin, high + margin, _GRID)

    def cells(self, places: np.ndarray) -> Any:
        return [self.categories[at] for at in places.round().astype(int)] if self.categories else places

    def described(self) -> Results:
        return {"name": self.name, "range": self.grid[[0, -1]], "categories": self.categories}


def is_drawable(model: Model) -> bool:
    inputs = model.state.inputs
    dense = _embedding_of(model) or inputs.vectors or (inputs.columns.features and not inputs.columns.text)
    return bool(dense) and not model.state.settings.multi_label and model.embed is None


def picture(judge: Judge, sample: Batch) -> Results | None:
    truth = Truth(sample.labels or (), judge.state.settings.exact_labels, "the data", judge.model.labels)
    if not len(truth):
        return None
    sample = sample.take(truth.kept)
    embedding = _embedding_of(judge.model)
    schema = Schema.to_show(sample.features) if sample.features else None
    if axes := _two_features(judge.model, sample, schema):
        return _regions(judge, axes, truth, as_vectors=schema is None)
    if embedding is None and schema is not None and len(schema.names) > _MOST_COLUMNS:
        return None
    embedding = embedding or Embedding(None, 0 if sample.vectors is None else sample.vectors.shape[1], schema)
    return _fisher(embedding.rows(sample), truth)


def _embedding_of(model: Model) -> Embedding | None:
    embedding = getattr(model.state.classifier, "embedding", None)
    return embedding if isinstance(embedding, Embedding) else None


def _two_features(model: Model, sample: Batch, schema: Schema | None) -> list[_Feature]:
    if sample.vectors is not None:
        flat = schema is None and sample.vectors.shape[1] == 2
        return [_Feature(f"dimension {at + 1}", sample.vectors[:, at]) for at in range(2 * flat)]
    if schema is None or model.state.inputs.columns.text or len(schema.columns) != 2:
        return []
    if not all(column.numeric or 0 < len(column.categories) <= _MOST_CATEGORIES for column in schema.columns):
        return []
    numbers = schema.numbers(sample.features)
    return [_Feature(c.name, numbers[c.name]) if c.numeric else _category_axis(c, sample) for c in schema.columns]


def _category_axis(column: Column, sample: Batch) -> _Feature:
    codes = column.codes(sample.features[column.name])
    return _Feature(column.name, np.where(codes < 0, np.nan, codes), column.categories)


def _regions(judge: Judge, axes: list[_Feature], truth: Truth, as_vectors: bool) -> Results:
    places = [coordinates.ravel() for coordinates in np.meshgrid(axes[0].grid, axes[1].grid)]
    if as_vectors:
        grid = Batch(count=_GRID**2, vectors=np.column_stack(places))
    else:
        grid = Batch(count=_GRID**2, features={a.name: a.cells(along) for a, along in zip(axes, places, strict=True)})
    predictions: Any = judge.predictor(grid)
    regions = {"decisions": list(map(str, judge.decisions)), "grid": predictions.choices.reshape(_GRID, _GRID)}
    return {"kind": "regions", **_points(axes, truth, np.arange(len(truth))), **regions}


def _fisher(rows: np.ndarray, truth: Truth) -> Results | None:
    fitted = drawn = np.arange(len(rows))
    if len(rows) < _ROWS_PER_COLUMN * rows.shape[1]:
        fitted = fitted[::2]
        drawn = drawn[1::2]
    classes = truth.values[fitted]
    if not 2 <= rows.shape[1] <= _MOST_COLUMNS or not 2 <= len(set(classes.tolist())) < len(fitted) - 1:
        return None
    spread = Covariances(Moments.of(rows[fitted], classes, len(truth.labels), FORMS["lda"]), "lda")
    shrinkage = Shrinkage(0.0, max(rows.shape[1] / (rows.shape[1] + len(fitted)), 0.01), share_a_unit(rows))
    centred = np.nan_to_num(rows - spread.centre)
    view = centred @ spread.fisher(spread.densities(shrinkage))[0][:, :2]
    axes = [_Feature(f"discriminant {at + 1}", points) for at, points in enumerate(view.T)]
    if len(axes) == 1:  # Two classes have only one discriminant.
        axes.append(_Feature("the greatest remaining variation", _main_variation(centred, view)))
    return {"kind": "fisher", **_points(axes, truth, drawn)}


def _main_variation(centred: np.ndarray, view: np.ndarray) -> np.ndarray:
    scaled = centred / np.where(centred.any(axis=0), np.abs(centred).mean(axis=0), 1)
    rest = scaled - view @ np.linalg.lstsq(view, scaled)[0]
    return rest @ np.linalg.eigh(rest.T @ rest)[1][:, -1]


def _points(axes: list[_Feature], truth: Truth, rows: np.ndarray) -> Results:
    rows = rows[~np.isnan(axes[0].points[rows] + axes[1].points[rows])][:_DRAWN]
    # Rounding is by the axis's span, as timestamps differ only in their last digits.
    x, y = (axis.points[rows].astype(float).round(4 - int(np.log10(np.ptp(axis.grid)))) for axis in axes)
    points = {"x": x, "y": y, "label": [truth.labels[at] for at in truth.values[rows]]}
    return {"axes": [axis.described() for axis in axes], "points": points}
