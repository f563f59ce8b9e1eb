"""The estimator protocol of scikit-learn, spoken without importing it."""

import inspect
import sys
from typing import Any, ClassVar, Self

import numpy as np

from textnb.decide.scores import log_sum_exp, softmax
from textnb.errors import SettingError, TextNBError


class NotFittedError(TextNBError, AttributeError):
    """An estimator was used before `fit`."""


def sklearn_type(name: str, ours: type) -> Any:
    """Return scikit-learn's exception or warning of this name if it is loaded, as its tools catch only their own."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, ours)


class Estimator:
    """Parameters are the arguments of `__init__`, kept as given. What `fit` learns ends in an underscore."""

    _input_tags: ClassVar[dict[str, bool]] = {}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **parameters: Any) -> Self:
        known = self.get_params()
        for name, value in parameters.items():
            if name not in known:
                raise SettingError(f"Invalid parameter {name!r} for {type(self).__name__}; it has {', '.join(known)}")
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [f"{k}={v!r}" for k, v in self.get_params().items() if repr(v) != repr(defaults[k].default)]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags() if hasattr(self, "transform") else None,
            input_tags=InputTags(**self._input_tags),
        )

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") for name in vars(self))

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise sklearn_type("NotFittedError", NotFittedError)(
                f"This {type(self).__name__} is not fitted yet; call fit"
            )


class ClassifierEstimator(Estimator):
    """Subclasses set `classes_` and give `_log_posteriors`."""

    classes_: np.ndarray
    _poor_score: ClassVar[bool] = False  # on scikit-learn's test blobs, which are not counts

    def _log_posteriors(self, X: Any) -> np.ndarray:
        """Return log P(class | row), (rows, classes), up to a constant per row."""
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        self._check_fitted()
        return self.classes_[self._log_posteriors(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        self._check_fitted()
        return softmax(self._log_posteriors(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        self._check_fitted()
        scores = self._log_posteriors(X)
        return scores - log_sum_exp(scores)[:, None]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy."""
        return float(np.average(self.predict(X) == np.ravel(y), weights=sample_weight))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier"
        tags.classifier_tags = ClassifierTags(poor_score=self._poor_score)
        tags.target_tags.required = True
        return tags


class Discriminant(ClassifierEstimator):
    """A classifier whose scores are worth having before they become probabilities."""

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each class's discriminant; for two classes, the log odds of the second."""
        self._check_fitted()
        scores = self._log_posteriors(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores
