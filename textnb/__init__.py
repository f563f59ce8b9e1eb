"""Fast, self-tuning, calibrated Bayes classifiers for text, mail and tables."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textnb.classifier import load, merge, train, updating
    from textnb.errors import TextNBError
    from textnb.estimators.gaussian import LDA, QDA, GaussianNB
    from textnb.estimators.logistic import LogisticRegression
    from textnb.estimators.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
    from textnb.estimators.text_classifier import TextClassifier
    from textnb.estimators.vectorizer import Tokenizer, Vectorizer
    from textnb.model import Model
    from textnb.readers import read
    from textnb.report import evaluate

__version__ = "0.1.0"
__all__ = [
    "LDA", "QDA", "BernoulliNB", "ComplementNB", "GaussianNB", "LogisticRegression", "Model", "MultinomialNB",
    "TextClassifier", "TextNBError", "Tokenizer", "Vectorizer", "evaluate", "load", "merge", "read", "train",
    "updating",
]  # fmt: skip

# Names are imported on first use, so that the command line starts without NumPy.
_HOMES = {
    "classifier": ("load", "merge", "train", "updating"),
    "errors": ("TextNBError",),
    "estimators.gaussian": ("LDA", "QDA", "GaussianNB"),
    "estimators.logistic": ("LogisticRegression",),
    "estimators.naive_bayes": ("BernoulliNB", "ComplementNB", "MultinomialNB"),
    "estimators.text_classifier": ("TextClassifier",),
    "estimators.vectorizer": ("Tokenizer", "Vectorizer"),
    "model": ("Model",),
    "readers": ("read",),
    "report": ("evaluate",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"textnb.{module}"), name)
    raise AttributeError(f"module 'textnb' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
