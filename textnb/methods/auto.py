"""`auto`: the method that suits the kind of input."""

import importlib

from textnb.methods.job import Fit, Job


def train(job: Job) -> Fit:
    data = job.data
    kind = "mail" if data.mail else "table_auto" if data.columns.features or data.vectors else "stack"
    return importlib.import_module(f"{__package__}.{kind}").train(job)
