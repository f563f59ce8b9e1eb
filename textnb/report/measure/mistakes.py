"""The most confident mistakes, with the evidence that led to them."""

from typing import Any

from textnb.data.records import Batch
from textnb.report import Results
from textnb.report.measure.excerpts import as_written, passage
from textnb.report.measure.judge import Judge
from textnb.report.measure.places import reference
from textnb.report.measure.shortlist import Shortlist
from textnb.report.measure.verdicts import ModelVerdicts

MOST_MISTAKES = 10
_EVIDENCE_TERMS = 12


def worst_mistakes(judge: Judge, batch: Batch, verdicts: ModelVerdicts) -> Shortlist:
    return Shortlist.of(batch, judge.wrongness(verdicts, batch.labels or ()), MOST_MISTAKES)


def explained(judge: Judge, mistakes: Shortlist) -> list[Results]:
    _, explanations = judge.predictor.explain(mistakes.batch, _EVIDENCE_TERMS)
    return [_example(judge, mistakes.batch, at, explanation) for at, explanation in enumerate(explanations)]


def _example(judge: Judge, batch: Batch, at: int, explanation: Any) -> Results:
    why, labels = judge.fault(explanation, (batch.labels or ())[at])
    evidence = [{"term": as_written(item.term), "share": item.share} for item in why.evidence]
    return {
        **reference(batch, at),
        **labels,
        "decision": str(why.label),
        "probability": why.probability,
        "log_odds": why.log_odds,
        "text": passage(batch, at, evidence),
        "prior": why.prior,
        "evidence": evidence,
        "remainder": why.remainder,
    }
