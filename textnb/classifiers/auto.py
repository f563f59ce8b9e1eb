"""`auto`, the default: the method that suits the kind of input."""

from msgspec.structs import replace

from textnb.classifiers.base import Fit
from textnb.engine.job import Job


def train(job: Job) -> Fit:
    is_text = not (job.data.columns.features or job.data.vectors)
    if job.settings.multi_label and is_text:
        from textnb.classifiers.naive_bayes.one_vs_rest import train as train_kind
    elif job.settings.multi_label:
        from textnb.classifiers.linear.logistic import train as train_kind

        job = Job(job.data, replace(job.settings, method="logistic"), job.workers, job.fewest_classes)
    elif job.data.mail:
        from textnb.classifiers.naive_bayes.mail import train as train_kind
    elif not is_text:
        from textnb.classifiers.auto_tables import train as train_kind
    else:
        from textnb.classifiers.naive_bayes.tuned import train as train_kind
    return train_kind(job)
