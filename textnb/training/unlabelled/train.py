"""Train from unlabelled texts, with a few labelled records or a description of each class.

The steps: read the texts (`texts.py`), turn them into terms and vectors (`features.py`), guess a class for each
(`guess.py`), and train an ordinary model on the guesses (`pool_model.py`). If the labelled records show that this is
worse than training on them alone, the model is trained on them alone.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from textnb.data.labels import Labels
from textnb.data.records import Dataset, Label
from textnb.engine.job import Job
from textnb.engine.summary import Summary
from textnb.engine.workers import Workers
from textnb.keywords import Embed
from textnb.settings import Settings
from textnb.storage.state import State
from textnb.training.notes import reading_notes
from textnb.training.prepare import embedded, with_vectors
from textnb.training.train import train
from textnb.training.unlabelled.checks import check_classes, check_request
from textnb.training.unlabelled.pool_model import Given, PoolFit, fit_pool
from textnb.training.unlabelled.texts import Texts, read_pool

# A test on a few labels is mostly luck. A pool of the same kind of text nearly always helps them, so it starts this
# many records ahead, and a pool of another kind this many behind.
_HEAD_START = 3


def train_with_pool(
    labelled: Dataset | None,
    unlabelled: Sequence[Dataset],
    describe: Mapping[Label, str],
    other: Label | None,
    settings: Settings,
    workers: Workers,
    embed: Embed | None = None,
) -> PoolFit:
    """Without `unlabelled` data, the pool is the records of the `labelled` that have no label."""
    labelled = labelled and labelled.repeatable()
    check_request([*filter(None, [labelled]), *unlabelled], describe, other, settings)
    sources = list(unlabelled) or list(filter(None, [labelled]))
    if labelled and not labelled.labelled:
        sources = [labelled, *unlabelled]
        labelled = None
    summary = Job(labelled, settings, workers, fewest_classes=1).summarize() if labelled else None
    pool, notes = read_pool(sources, workers)
    if labelled and summary:
        notes = _reading_notes(summary, is_pool=labelled.name in [data.name for data in sources]) + notes
    names = Labels([], settings.exact_labels).extended(
        summary.labels if summary else (), list(describe), [] if other is None else [other]
    )
    given = Given(Texts.of(summary, pool, describe, names), names, other, summary, labelled or sources[0])
    check_classes(names, given.texts, other)
    fit = _best_fit(given, labelled, settings, workers, embed)
    return fit._replace(notes=list(dict.fromkeys(notes + fit.notes)))


def _reading_notes(summary: Summary, is_pool: bool) -> list[str]:
    if is_pool:  # Its records with no label are not skipped.
        summary.reading = summary.reading._replace(unlabelled=0)
    return [*reading_notes(summary), *summary.notes]


def _best_fit(
    given: Given, labelled: Dataset | None, settings: Settings, workers: Workers, embed: Embed | None
) -> PoolFit:
    labels_suffice = given.labelled and len(given.labelled.labels) == len(given.names.names)
    alone = _alone(labelled, settings, workers, embed) if labelled and labels_suffice else None
    if alone and not given.texts.pool_size and not given.texts.descriptions:
        return PoolFit(alone, ["every one of the unlabelled texts has a label, so there was nothing to guess"], [])
    chosen = settings.with_method_chosen("lda")
    fit = fit_pool(given, chosen, workers, embed)
    if chosen.method != settings.method:
        fit.notes.append("--embed chose --method lda, which can learn and forget")
    return _compared(fit, alone) if alone else fit


def _alone(labelled: Dataset, settings: Settings, workers: Workers, embed: Embed | None) -> State:
    """Return the model that the same command would give without the pool."""
    if embed:
        labelled = with_vectors(labelled, partial(embedded, embed=embed))
        workers = workers.alone()
    return train(labelled, settings, workers, fewest_classes=1)[0]


def _compared(fit: PoolFit, alone: State) -> PoolFit:
    """Return the better of the two on the records that both held out, and say if the pool did not help."""
    tested = np.intersect1d(fit.state.held_out.digests, alone.held_out.digests)
    with_pool, without = (_hits(state, tested) for state in (fit.state, alone))
    outcome = f"of {len(tested):,} held-out labelled records, {with_pool:,} were right with them, {without:,} without"
    if with_pool + (-_HEAD_START if fit.is_foreign else _HEAD_START) <= without:
        cause = "are unlike the labelled ones and did not clearly help" if fit.is_foreign else "did not help"
        return PoolFit(alone, [f"the unlabelled texts {cause} ({outcome}); used the labels alone"], [])
    if with_pool <= without < len(tested):
        fit.notes.append(f"the unlabelled texts did not help here ({outcome}); kept, as that may be luck")
    return fit


def _hits(state: State, digests: np.ndarray) -> int:
    rows = state.held_out.take(np.unique(state.held_out.digests, return_index=True)[1])
    rows = rows.take(np.isin(rows.digests, digests))
    return int((state.calibration.log_posteriors(rows.scores, state.log_priors).argmax(axis=1) == rows.classes).sum())
