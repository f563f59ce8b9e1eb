"""Train the members of a blend, and weigh them."""

from __future__ import annotations

import copy
import importlib
from functools import reduce

import numpy as np
from msgspec.structs import replace

from textnb.decide.scores import Scores
from textnb.decide.stacking import fit_stack
from textnb.decide.tag_calibration import fit_tags, rivals
from textnb.methodnames import METHODS
from textnb.methods.blend import Blend
from textnb.methods.embedding import check_settings
from textnb.methods.examples import Examples, positions
from textnb.methods.job import Fit, Job
from textnb.methods.logistic import fit_linear, logistic
from textnb.methods.tag_bayes import TagBayes
from textnb.methods.tag_sets import EVERY
from textnb.sampling import Sample
from textnb.settings import Settings
from textnb.stats.tally import cells_of

_TYPICAL_MARGIN = 4.0  # between the two best classes of a calibrated model
_WIDEST_GAP = 25.0  # typical margins; a class this far behind must not set the mix for the rest
_FOR_EVERY_MEMBER = {"exact_labels", "multi_label"}


def blended(job: Job) -> Fit:
    check_settings(job)
    examples = Examples(job, again=True)
    fits, judged = _members(job, examples)
    scores = [Scores(*(column[positions(_sample(fit), judged)] for column in fit.held_out)) for fit in fits]
    members = np.stack([values * known[:, None] for values, known in scores], axis=2)
    known = np.any([evidence for _, evidence in scores], axis=0)
    mix, biases = (_tag_mix if examples.multi_label else _mix)(
        members[known], examples, judged.take(known.nonzero()[0])
    )
    spreads = (mix * members.std(axis=1).mean(axis=0)).clip(1e-12)
    kept = (mix > 0).nonzero()[0]
    blend = Blend(tuple(fits[at].scorer for at in kept), mix[kept], (spreads / spreads.sum())[kept], biases)
    return Fit(blend, examples.summary, blend.combined([scores[at] for at in kept]), judged)


def _members(job: Job, examples: Examples) -> tuple[list[Fit], Sample]:
    """Return the trained members, and the records that all of them have held-out scores for."""
    batch, settings, judged = examples.sample.batch, job.settings, examples.to_judge()
    has_text = batch.texts is not None and (batch.vectors is None or settings.embed is not None)
    is_embedded = settings.embed is not None or batch.vectors is not None
    if examples.multi_label:
        fits = [_tag_bayes(job, examples, judged)] if has_text else []
    else:
        methods = ["mixed"] if batch.features and batch.vectors is None else ["auto"] * has_text
        fits = [_trained(method, job) for method in methods + ["qda"] * (is_embedded or not has_text)]
    judged = reduce(_common, map(_sample, fits), judged)
    if has_text:
        columns = replace(batch, texts=None, vectors=None) if batch.features else None
        fits.append(fit_linear("linear SVM", job, examples, judged, batch, columns))
    if not has_text or (is_embedded and examples.multi_label):
        fits.append(logistic(job, examples, judged))
    return fits, judged


def _trained(method: str, job: Job) -> Fit:
    """Train another method with those of the settings that it takes."""
    entry, given = METHODS[method], job.settings.given()
    names = (entry.settings | _FOR_EVERY_MEMBER) & given.keys()
    data = copy.copy(job.data)
    if method == "auto":
        data.vectors = False  # They are the embedding's, which another member takes.
    elif method == "qda" and job.settings.embed != "lsa":
        names -= METHODS["multinomial"].settings
    settings = replace(Settings(method=method), **{name: getattr(job.settings, name) for name in names})
    return importlib.import_module(f"{__package__}.{entry.module}").train(Job(data, settings, job.workers, 1))


def _tag_bayes(job: Job, examples: Examples, judged: Sample) -> Fit:
    scorer, summary = TagBayes.untrained(job.settings), examples.summary
    scorer = scorer.with_statistic(job.summarize(scorer.counter(), scorer.budget).statistic)
    rows = np.isin(summary.sample.digests, judged.digests).nonzero()[0]
    sample = summary.sample.take(rows)
    values, evidence = scorer.held_out(sample, summary.copies[rows], summary.class_counts)
    return Fit(scorer, summary, Scores(values, evidence), sample)


def _sample(fit: Fit) -> Sample:
    return fit.sample or fit.summary.sample


def _common(first: Sample, second: Sample) -> Sample:
    cells = [cells_of(sample.digests, sample.classes) for sample in (first, second)]
    return first.take(np.isin(*cells).nonzero()[0])


def _mix(members: np.ndarray, examples: Examples, judged: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Return the members' weights, none negative, and the classes' biases."""
    counts, classes, count = examples.summary.class_counts, judged.classes, members.shape[2]
    if not len(members):
        return np.full(count, 1 / count), np.zeros(len(counts))
    gaps = members - members.max(axis=1, keepdims=True)
    margins = -np.median(np.partition(gaps, -2, axis=1)[:, -2], axis=0).clip(max=-0.1)
    gaps = (gaps / margins).clip(-_WIDEST_GAP) * _TYPICAL_MARGIN
    weights = examples.copies[examples.rows_of(judged)] if examples.groups is None else np.ones(len(classes))
    weights = weights * counts[classes] / np.bincount(classes, weights)[classes]
    mix, kept = np.zeros(count), np.arange(count)
    while True:
        even = np.full(len(kept), 1 / len(kept))
        fitted, biases = fit_stack(gaps[:, :, kept], classes, weights, np.log(counts), even, even * 0.7)
        if fitted.min() > 0 or len(kept) == 1:
            mix[kept] = fitted.clip(1e-3)
            return mix * _TYPICAL_MARGIN / margins, biases
        kept = np.delete(kept, fitted.argmin())


def _tag_mix(members: np.ndarray, examples: Examples, judged: Sample) -> tuple[np.ndarray, np.ndarray]:
    scores = members[:, EVERY + 1 :] - members[:, [EVERY]]
    others = np.stack([rivals(member) for member in np.moveaxis(scores, 2, 0)], axis=2)
    truth, count = examples.targets[examples.rows_of(judged)], members.shape[2]
    mix, _ = fit_tags(np.concatenate([scores, others], axis=2), truth, np.ones(len(truth)), examples.offsets)
    return mix[:count].clip(0) if mix[:count].max() > 0 else np.ones(count), np.zeros(examples.classes)
