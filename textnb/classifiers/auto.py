"""`auto`, the default: the method that suits the kind of input."""

from textnb.classifiers.base import Fit
from textnb.engine.job import Job


def train(job: Job) -> Fit:
    if job.data.mail:
        from textnb.classifiers.naive_bayes.mail import train as train_kind
    elif job.data.columns.features or job.data.vectors:
        from textnb.classifiers.auto_tables import train as train_kind
    else:
        from textnb.classifiers.naive_bayes.tuned import train as train_kind
    return train_kind(job)
