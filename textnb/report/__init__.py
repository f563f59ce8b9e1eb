"""What is in a corpus and how good a model is: one set of results, as plain data, terminal text or a web page."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textnb.model import Model

Results = dict[str, Any]  # exactly what `textnb report --format json` prints


def evaluate(
    model: Model, data: Any, labels: Any = None, *, jobs: int | None = None, scheduler: Any = None, **policy: Any
) -> Results:
    """Measure a model on texts and their labels, or on what `textnb.read` returns.

    `policy` is any of the decision keywords of `Model.predict`, such as positive="spam" with threshold=0.9.
    """
    from textnb.inputs import as_dataset
    from textnb.report.testing import on_test_data
    from textnb.workers import hire

    return on_test_data(model, as_dataset(data, labels, model.state.inputs.columns), hire(jobs, scheduler), policy)
