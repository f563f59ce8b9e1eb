"""scikit-learn's `set_output`: a transformer's result as a pandas or Polars frame."""

import sys
from typing import Any, Self

from textnb.data.results import index_of, pandas_frame, polars_frame
from textnb.errors import SettingError
from textnb.estimators.base import Estimator

_CONTAINERS = ("default", "pandas", "polars")
_MOST_DENSE_CELLS = 200_000_000


class Transformer(Estimator):
    """Subclasses give `get_feature_names_out`, and pass what `transform` makes through `_contained`."""

    _container: str | None = None  # None follows scikit-learn's global setting

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        raise NotImplementedError

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` return a "pandas" or "polars" frame, or the "default". None changes nothing."""
        if transform not in (None, *_CONTAINERS):
            raise SettingError(f"transform must be one of {', '.join(_CONTAINERS)}, not {transform!r}")
        self._container = transform or self._container
        return self

    def __sklearn_clone__(self) -> Self:
        from sklearn import clone

        parameters = {name: clone(value, safe=False) for name, value in self.get_params().items()}
        return type(self)(**parameters).set_output(transform=self._container)

    def _contained(self, result: Any, X: Any) -> Any:
        """`result` is an array, a sparse matrix, or a list that is one column. A pandas frame keeps X's index."""
        sklearn = sys.modules.get("sklearn")
        container = self._container or (sklearn.get_config()["transform_output"] if sklearn else "default")
        if container == "default":
            return result
        names = list(self.get_feature_names_out())
        if container == "polars":
            return polars_frame(dict(zip(names, _columns(result), strict=True)))
        if hasattr(result, "toarray"):
            from pandas import DataFrame

            return DataFrame.sparse.from_spmatrix(result, index_of(X), names)
        return pandas_frame(dict(zip(names, _columns(result), strict=True)), index_of(X))


def _columns(result: Any) -> Any:
    if isinstance(result, list):
        return [result]
    if not hasattr(result, "toarray"):
        return result.T
    if result.shape[0] * result.shape[1] > _MOST_DENSE_CELLS:
        raise SettingError('Polars has no sparse columns, and these are too many; use "pandas", or set max_features')
    return result.toarray().T
