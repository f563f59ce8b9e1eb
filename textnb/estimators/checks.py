"""Check the arrays that estimators are given. scikit-learn's own tests look for some of these wordings."""

import warnings
from typing import Any

import numpy as np

from textnb.errors import InputError
from textnb.estimators.base import sklearn_type


def matrix(estimator: Any, X: Any, *, reset: bool = False, sparse: bool = False, allow_nan: bool = False) -> Any:
    """Return X as an array of numbers, or as CSR. With `reset` note its columns; without, hold it to the noted ones."""
    name = type(estimator).__name__
    columns = _column_names(X)
    if is_sparse := hasattr(X, "tocsr"):
        if not sparse:
            raise TypeError(f"{name} needs dense input, not a sparse matrix; use X.toarray() or embed the text")
        X = X.tocsr()
    elif hasattr(X, "isna") and np.asarray(X[:1]).dtype == object:  # pandas.NA does not convert to a float.
        X = X.to_numpy(dtype=np.float64, na_value=np.nan)
    else:
        X = np.asarray(X)
    if X.dtype.kind == "c":
        raise InputError("Complex data not supported")
    if X.dtype.kind not in "biuf":
        X = X.astype(np.float64)
    if X.ndim != 2:
        raise InputError(f"Expected a 2D array, got {X.ndim}D. Reshape your data to a row per record")
    if 0 in X.shape:
        what = "sample" if not X.shape[0] else "feature"
        raise InputError(f"Found array with 0 {what}(s) (shape={X.shape}) while a minimum of 1 is required.")
    values = X.data if is_sparse else X
    # A sum is finite only if every value is, and needs no second array.
    suspect = values.dtype.kind == "f" and not np.isfinite(np.einsum(values, range(values.ndim), ()))
    if suspect and (np.isinf(values) if allow_nan else ~np.isfinite(values)).any():
        raise InputError(f"Input X contains {'infinity' if allow_nan else 'NaN or infinity'}")
    (_note_columns if reset else _check_columns)(estimator, X.shape[1], columns)
    return X


def _column_names(X: Any) -> list[str] | None:
    names = list(getattr(X, "column_names", None) or getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def _note_columns(estimator: Any, width: int, names: list[str] | None) -> None:
    estimator.n_features_in_ = width
    vars(estimator).pop("feature_names_in_", None)
    if names:
        estimator.feature_names_in_ = np.array(names, dtype=object)


def _check_columns(estimator: Any, width: int, names: list[str] | None) -> None:
    name = type(estimator).__name__
    expected = estimator.n_features_in_
    if width != expected:
        raise InputError(f"X has {width} features, but {name} is expecting {expected} features as input")
    for given, fitted in zip(names or (), getattr(estimator, "feature_names_in_", ()), strict=False):
        if given != fitted:
            raise InputError(f"X has the column {given!r} where fit had {fitted!r}; pass X[model.feature_names_in_]")


def one_column(X: Any) -> Any:
    """Return the texts of a table that has one column. Anything but a table is returned as it is."""
    if not hasattr(X, "columns"):
        return X
    if X.shape[1] != 1:
        raise InputError(f"expected one column of texts, not {X.shape[1]}; choose one, or join them")
    return X[next(iter(getattr(X, "column_names", X.columns)))]


def targets(y: Any, rows: int) -> np.ndarray:
    """Return one label per row."""
    if y is None:
        raise InputError("a classifier requires y to be passed, but the target y is None")
    y = np.asarray(y)
    if y.ndim == 2 and y.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected; use y.ravel()"
        warnings.warn(message, sklearn_type("DataConversionWarning", UserWarning), stacklevel=3)
        y = y.ravel()
    if y.shape != (rows,):
        raise InputError(f"y should be a 1d array with a label for each of the {rows} rows, not of shape {y.shape}")
    if y.dtype == object and len({isinstance(label, str) for label in y}) > 1:
        raise InputError("Input y mixes strings with missing labels or numbers; drop or correct those rows")
    if y.dtype.kind == "f" and not np.isfinite(y).all():
        raise InputError("Input y contains NaN or infinity")
    if y.dtype.kind == "c" or (y.dtype.kind == "f" and (y != np.round(y)).any()):
        raise InputError("Unknown label type: continuous; a classifier needs classes")
    return y


def weights(sample_weight: Any, rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    given = np.asarray(sample_weight, dtype=np.float64)
    given = np.full(rows, given) if given.ndim == 0 else given
    if given.shape != (rows,) or not np.isfinite(given).all() or (given < 0).any():
        raise InputError(f"sample_weight needs a finite number, not negative, for each of the {rows} rows")
    if not given.any():
        raise InputError("Sample weights must contain at least one non-zero number.")
    return given


def grown_classes(known: np.ndarray | None, y: np.ndarray, declared: Any = None) -> tuple[np.ndarray, ...]:
    """Return the sorted classes of `known`, `y` and `declared` together, and the numbers of `known` and of `y`."""
    met, numbers = np.unique(y, return_inverse=True)
    groups = [np.ravel(group) for group in (known, met, declared) if group is not None]
    if len({group.dtype.kind in "OU" for group in groups}) > 1:
        raise InputError("Mix of label input types (string and number)")
    classes = np.unique(np.concatenate(groups))
    return classes, classes.searchsorted(classes[:0] if known is None else known), classes.searchsorted(met)[numbers]
