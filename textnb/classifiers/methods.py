"""Which family trains each `--method`."""

from textnb.classifiers.base import Fit
from textnb.engine.job import Job


def train_method(job: Job) -> Fit:
    """Import only the family that is asked for: some need SciPy, which is slow to load."""
    match job.settings.method:
        case "auto":
            from textnb.classifiers.auto import train
        case "multinomial" | "bernoulli" | "complement":
            from textnb.classifiers.naive_bayes.textbook import train
        case "lda" | "qda" | "gaussian" | "centroid":
            from textnb.classifiers.gaussian.lda_qda import train
        case "logistic":
            from textnb.classifiers.linear.logistic import train
        case "categorical" | "mixed":
            from textnb.classifiers.columns.naive import train
        case "tan":
            from textnb.classifiers.columns.tan import train
        case "network":
            from textnb.classifiers.columns.network import train
        case "knn" | "kernel":
            from textnb.classifiers.neighbours.knn import train
        case "blend":
            from textnb.classifiers.ensemble.train import train
    return train(job)
