"""The class of each kind of saved classifier. Tags are part of the model format: add to them, and never change one."""

from textnb.classifiers.base import Classifier


def classifier_type(tag: str) -> type[Classifier]:
    """Import only the class that is asked for, so that opening a model loads no other family."""
    match tag:
        case "textbook":
            from textnb.classifiers.naive_bayes.textbook import NaiveBayes

            return NaiveBayes
        case "stack":
            from textnb.classifiers.naive_bayes.tuned import TunedNaiveBayes

            return TunedNaiveBayes
        case "tag_bayes":
            from textnb.classifiers.naive_bayes.one_vs_rest import OneVsRestNaiveBayes

            return OneVsRestNaiveBayes
        case "mail":
            from textnb.classifiers.naive_bayes.mail_released import ReleasedMailNaiveBayes

            return ReleasedMailNaiveBayes
        case "mail_sections":
            from textnb.classifiers.naive_bayes.mail import MailNaiveBayes

            return MailNaiveBayes
        case "frozen":
            from textnb.classifiers.naive_bayes.compact import CompactNaiveBayes

            return CompactNaiveBayes
        case "gaussian":
            from textnb.classifiers.gaussian.lda_qda import GaussianClassifier

            return GaussianClassifier
        case "frozen_gaussian":
            from textnb.classifiers.gaussian.compact import CompactGaussian

            return CompactGaussian
        case "linear":
            from textnb.classifiers.linear.classifier import LinearClassifier

            return LinearClassifier
        case "mixed":
            from textnb.classifiers.columns.naive import ColumnNaiveBayes

            return ColumnNaiveBayes
        case "network":
            from textnb.classifiers.columns.network import BeliefNetwork

            return BeliefNetwork
        case "joint":
            from textnb.classifiers.columns.with_text import TextAndColumns

            return TextAndColumns
        case "neighbours":
            from textnb.classifiers.neighbours.knn import NeighboursClassifier

            return NeighboursClassifier
        case "blend":
            from textnb.classifiers.ensemble.blend import Blend

            return Blend
    raise ValueError(f"unknown kind of model {tag!r}")
