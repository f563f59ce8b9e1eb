"""The report on data with no labels. Counts cover every record; estimates and tests rest on a random sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from textnb.data.digests import digests_of
from textnb.data.labels import label_text
from textnb.data.records import Batch, Dataset, remarks
from textnb.decide.predictions import STATUSES
from textnb.engine.sampling import MOST_ROWS, MOST_SCORES, Budget
from textnb.engine.workers import Workers
from textnb.report import Results
from textnb.report.measure.comparison import Changes
from textnb.report.measure.judge import Judge
from textnb.report.measure.measured import Measured, about_model
from textnb.report.measure.plain import kind_of, rows_of
from textnb.report.measure.scan import scan
from textnb.report.measure.slices import check_slice_count, rows_by_value
from textnb.report.measure.suspects import NOTHING_FLAGGED, Flagged
from textnb.report.monitor.drift import score_tests, training_reference
from textnb.report.monitor.examples import least_familiar, to_label
from textnb.report.monitor.shares import class_shares
from textnb.report.monitor.terms import term_changes
from textnb.report.monitor.totals import CONFIDENCE_EDGES, DecisionTotals

_SAMPLE_CHARACTERS = 8_000_000


@dataclass(frozen=True)
class Observed:
    totals: DecisionTotals
    slices: dict[str, DecisionTotals]
    seen: int  # records that the model has learned
    changes: Changes

    def __add__(self, other: Observed) -> Observed:
        shared = {value: self.slices[value] + other.slices[value] for value in self.slices.keys() & other.slices.keys()}
        slices = self.slices | other.slices | shared
        check_slice_count(slices)
        return Observed(self.totals + other.totals, slices, self.seen + other.seen, self.changes + other.changes)


def on_unlabelled_data(judges: Sequence[Judge], data: Dataset, workers: Workers, review_size: int = 0) -> Measured:
    """Report on the last model, and on where any before differs. Choose `review_size` records to label."""
    judge = judges[-1]
    classes = len(judge.state.classes)
    budget = Budget(min(MOST_ROWS, 4 * MOST_SCORES // classes), _SAMPLE_CHARACTERS)
    found = scan(data, workers, partial(_observe, judges), classes, budget)
    observed: Observed = found.total
    results, flagged = _from_sample(judge, found.sample.batch, observed.totals, kind_of(data) == "table", review_size)
    results |= {
        "seen_in_training": observed.seen,
        **({"slices": _slices(judge, observed.slices)} if observed.slices else {}),
        **observed.changes.results([each.name for each in judges], labelled=False),
    }
    about = {**about_model(judge), "labels": label_text(judge.state.labels), "accuracy": None}
    return Measured(about | results, remarks(found.remarks), found.part_sizes, flagged)


def _from_sample(
    judge: Judge, sample: Batch, totals: DecisionTotals, is_table: bool, review_size: int
) -> tuple[Results, Flagged]:
    scores = judge.predictor.scores(sample)
    firsts = np.sort(np.unique(digests_of(sample), return_index=True)[1])
    distinct = sample.take(firsts)
    predictions = judge.decider(scores.take(firsts))
    old = training_reference(judge)
    terms = term_changes(judge, distinct)
    # Copies of a text are one observation. Equal rows of a table are separate ones.
    tests = [*score_tests(judge, judge.decider(scores) if is_table else predictions, old), *terms.tests]
    results = {
        "drift": any(test["changed"] for test in tests),
        "drift_tests": tests,
        **class_shares(judge, scores, totals, any(test["changed"] for test in tests if test["test"] == "familiarity")),
        **_confidence(totals, old and DecisionTotals.of(judge, old.predictions, old.weights)),
        "measures_familiarity": predictions.familiarity is not None,
        "unfamiliar_examples": least_familiar(distinct, predictions),
        **terms.results,
    }
    return results, to_label(judge, distinct, predictions, review_size) if review_size else NOTHING_FLAGGED


def _observe(judges: Sequence[Judge], batch: Batch) -> Observed:
    judge = judges[-1]
    batch.labels = None
    scores = [each.predictor.scores(batch) for each in judges]
    predictions = [each.decider(own) for each, own in zip(judges, scores, strict=True)]
    slices = {
        value: DecisionTotals.of(judge, judge.decider(scores[-1].take(rows)), np.ones(len(rows)))
        for value, rows in rows_by_value(batch).items()
    }
    totals = DecisionTotals.of(judge, predictions[-1], np.ones(len(batch)))
    changes = Changes.between(predictions, batch, judge.state.settings.exact_labels)
    return Observed(totals, slices, int(judge.has_learned(batch).sum()), changes)


def _confidence(now: DecisionTotals, before: DecisionTotals | None) -> Results:
    histogram = {
        "from": CONFIDENCE_EDGES[:-1].round(2),
        "to": CONFIDENCE_EDGES[1:].round(2),
        "share": now.confidences / now.records,
        "training_share": before.confidences / before.records if before else np.full(len(now.confidences), np.nan),
    }
    return {
        "documents": round(now.records),
        "statuses": {name: {"documents": round(count)} for name, count in zip(STATUSES, now.statuses, strict=True)},
        "mean_confidence": now.mean_confidence,
        "training_confidence": before and before.mean_confidence,
        "confidence_histogram": rows_of(histogram),
        "unfamiliar_share": now.unfamiliar_share,
        "training_unfamiliar_share": before and before.unfamiliar_share,
    }


def _slices(judge: Judge, slices: dict[str, DecisionTotals]) -> Results:
    return {
        value: {
            "documents": round(totals.records),
            "mean_confidence": totals.mean_confidence,
            "unfamiliar_share": totals.unfamiliar_share,
            "commonest_decision": str(judge.decisions[totals.decisions.argmax()]) if totals.decisions.any() else [],
        }
        for value, totals in sorted(slices.items())
    }
