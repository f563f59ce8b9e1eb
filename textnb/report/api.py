"""The report from Python."""

from typing import Any

from textnb.engine.scheduling import make_workers
from textnb.model import Model
from textnb.readers.from_python import as_dataset
from textnb.report import Results
from textnb.report.measure.testing import on_test_data


def evaluate(
    model: Model, data: Any, labels: Any = None, *, jobs: int | None = None, scheduler: Any = None, **policy: Any
) -> Results:
    """Measure a model on texts and their labels, or on what `textnb.read` returns.

    `policy` is any of the decision keywords of `Model.predict`, such as positive="spam" with threshold=0.9.
    """
    return on_test_data(
        model, as_dataset(data, labels, model.state.inputs.columns), make_workers(jobs, scheduler), policy
    )
