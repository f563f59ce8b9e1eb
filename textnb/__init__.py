"""Fast, self-tuning, calibrated Bayes classifiers for text, mail and tables."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textnb.api import load, merge, train, updating
    from textnb.errors import TextNBError
    from textnb.estimators.gaussian import LDA, QDA, GaussianNB
    from textnb.estimators.logistic import LogisticRegression
    from textnb.estimators.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
    from textnb.estimators.text_classifier import TextClassifier
    from textnb.estimators.vectorizer import Tokenizer, Vectorizer
    from textnb.model import Model
    from textnb.readers.open import read
    from textnb.report.api import evaluate, make_report
    from textnb.report.result import Report

__version__ = "0.2.0"
__all__ = [
    "LDA", "QDA", "BernoulliNB", "ComplementNB", "GaussianNB", "LogisticRegression", "Model", "MultinomialNB",
    "Report", "TextClassifier", "TextNBError", "Tokenizer", "Vectorizer", "evaluate", "load", "make_report", "merge",
    "read", "train", "updating",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that the command line starts without NumPy."""
    match name:
        case "load" | "merge" | "train" | "updating":
            from textnb import api

            return getattr(api, name)
        case "Model":
            from textnb import model

            return getattr(model, name)
        case "read":
            from textnb.readers.open import read

            return read
        case "evaluate" | "make_report":
            from textnb.report import api as report_api

            return getattr(report_api, name)
        case "Report":
            from textnb.report.result import Report

            return Report
        case "TextNBError":
            from textnb import errors

            return getattr(errors, name)
        case "Tokenizer" | "Vectorizer":
            from textnb.estimators import vectorizer

            return getattr(vectorizer, name)
        case "TextClassifier":
            from textnb.estimators import text_classifier

            return getattr(text_classifier, name)
        case "BernoulliNB" | "ComplementNB" | "MultinomialNB":
            from textnb.estimators import naive_bayes

            return getattr(naive_bayes, name)
        case "LDA" | "QDA" | "GaussianNB":
            from textnb.estimators import gaussian

            return getattr(gaussian, name)
        case "LogisticRegression":
            from textnb.estimators import logistic

            return getattr(logistic, name)
    raise AttributeError(f"module 'textnb' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
