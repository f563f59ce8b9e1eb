"""Train the members of a blend, and put them together."""

from __future__ import annotations

import copy
from functools import reduce
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from textnb.classifiers import auto
from textnb.classifiers.base import Classifier, Fit
from textnb.classifiers.columns import naive
from textnb.classifiers.dense import check_settings
from textnb.classifiers.ensemble import mixing
from textnb.classifiers.ensemble.blend import Blend
from textnb.classifiers.gaussian import lda_qda
from textnb.classifiers.gaussian.compact import CompactGaussian
from textnb.classifiers.gaussian.lda_qda import GaussianClassifier
from textnb.classifiers.linear.classifier import LinearClassifier
from textnb.classifiers.linear.logistic import fit_on_terms, logistic
from textnb.classifiers.linear.training_set import TrainingSet
from textnb.classifiers.naive_bayes.compact import CompactNaiveBayes
from textnb.classifiers.naive_bayes.one_vs_rest import OneVsRestNaiveBayes
from textnb.classifiers.naive_bayes.tuned import TunedNaiveBayes
from textnb.engine.job import Job
from textnb.engine.sampling import Sample, sample_positions
from textnb.errors import SettingError
from textnb.settings import METHODS, Settings, flag
from textnb.stats.tally import cells_of

_MEMBERS = {"auto": auto.train, "mixed": naive.train, "qda": lda_qda.train}
_FOR_TERMS = METHODS["multinomial"]


def train(job: Job) -> Fit:
    _check_settings(job)
    examples = TrainingSet.read(job, again=True)
    fits, judged = _members(job, examples)
    scores = [fit.held_out.take(sample_positions(_sample(fit), judged)) for fit in fits]
    known = np.any([each.evidence for each in scores], axis=0)
    members = np.stack([each.values * each.evidence[:, None] for each in scores], axis=2)
    mix, biases = _weighed(job, examples, members[known], examples.rows_of(judged)[known])
    kept = mix.nonzero()[0]
    spreads = (mix * members.std(axis=1).mean(axis=0)).clip(1e-12)
    blend = Blend(
        tuple(_packed(fits[at].classifier) for at in kept), mix[kept], (spreads / spreads.sum())[kept], biases
    )
    held_out = blend.combined([scores[at] for at in kept])
    return Fit(_embedding_once(blend), examples.summary, held_out, judged, calibrate=not job.data.mail)


def _members(job: Job, examples: TrainingSet) -> tuple[list[Fit], Sample]:
    """Return the trained members, and the records that all of them have held-out scores for."""
    batch = examples.sample.batch
    judged = examples.to_judge()
    has_text = _has_text(job)
    is_dense = job.settings.embed is not None or not _has_text(job)
    if job.settings.multi_label:
        fits = [_tag_bayes(job, examples, judged)] if has_text else []
    else:
        bayes = ["mixed"] if batch.features and batch.vectors is None else ["auto"] * has_text
        fits = [_trained(method, job) for method in bayes + ["qda"] * is_dense]
    judged = reduce(_common, map(_sample, fits), judged)
    if is_dense:
        embedding = next(
            (fit.classifier.embedding for fit in fits if isinstance(fit.classifier, GaussianClassifier)), None
        )
        fits.append(logistic(job, examples, judged, embedding))
    if has_text:
        fits.append(fit_on_terms("linear SVM", job, examples, judged))
    return fits, judged


def _weighed(job: Job, examples: TrainingSet, members: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if job.settings.multi_label:
        return mixing.for_tags(members, examples.targets[rows], examples.offsets), np.zeros(examples.classes)
    if job.data.mail:
        return mixing.for_mail(members), np.zeros(examples.classes)
    sample = examples.sample
    groups = len(np.unique(sample.groups[rows]))
    truth = sample.classes[rows], sample.observations[rows], examples.summary.class_counts
    return mixing.for_classes(members, *truth, groups)


def _trained(method: str, job: Job) -> Fit:
    """Train another method with those of the settings that it takes."""
    data = copy.copy(job.data)
    names = (METHODS[method] | {"exact_labels"}) & job.settings.given().keys()
    if method == "auto":
        data.vectors = False  # They are an embedding of the text, which another member takes.
    elif method == "qda" and job.settings.embed != "lsa":
        names -= _FOR_TERMS
    settings = replace(Settings(method=method), **{name: getattr(job.settings, name) for name in names})
    return _MEMBERS[method](Job(data, settings, job.workers, 1))


def _tag_bayes(job: Job, examples: TrainingSet, judged: Sample) -> Fit:
    classifier = OneVsRestNaiveBayes.untrained(job.settings)
    summary = examples.summary
    classifier = classifier.with_statistic(
        job.summarize(classifier.counter(), classifier.budget, held_out=False).statistic
    )
    rows = np.isin(summary.sample.digests, judged.digests).nonzero()[0]
    sample = summary.sample.take(rows)
    return Fit(classifier, summary, classifier.held_out(sample, summary.copies[rows], summary.class_counts), sample)


def _packed(member: Classifier) -> Classifier:
    """A blend cannot be edited, so its members need only their estimates, which are far smaller than statistics."""
    if isinstance(member, GaussianClassifier):
        return CompactGaussian.of(member)
    return (
        CompactNaiveBayes.of(member, room=2**62)
        if isinstance(member, TunedNaiveBayes | OneVsRestNaiveBayes)
        else member
    )


def _embedding_once(blend: Blend) -> Blend:
    """Embedding a text takes most of a blend's time, so the two members that need it become one."""
    for at, (first, second) in enumerate(pairwise(blend.members)):
        if (
            isinstance(first, CompactGaussian)
            and first.embedding.text
            and isinstance(second, LinearClassifier)
            and not second.terms
        ):
            both = first.plus(second, blend.mix[at + 1] / blend.mix[at])
            shares = np.add.reduceat(blend.shares, np.delete(np.arange(len(blend.mix)), at + 1))
            members = (*blend.members[:at], both, *blend.members[at + 2 :])
            return Blend(members, np.delete(blend.mix, at + 1), shares, blend.biases)
    return blend


def _sample(fit: Fit) -> Sample:
    return fit.sample or fit.summary.sample


def _common(first: Sample, second: Sample) -> Sample:
    mine, theirs = (cells_of(sample.digests, sample.classes) for sample in (first, second))
    return first.take(np.isin(mine, theirs).nonzero()[0])


def _has_text(job: Job) -> bool:
    """Vectors from a file stand in for the text. Those from the caller's function come on top of it."""
    columns = job.data.columns
    return bool(columns.text or not columns.features) and (not job.data.vectors or job.settings.embed is not None)


def _check_settings(job: Job) -> None:
    check_settings(job)
    settings = job.settings
    given = job.settings.given().keys()
    needs = dict.fromkeys(() if _has_text(job) else _FOR_TERMS - {"alpha"}, "text")
    needs |= {} if settings.embed == "lsa" else {"dimensions": "--embed lsa"}
    needs |= {} if settings.embed or not _has_text(job) else {"shrinkage": "--embed, --vectors or --features"}
    for name in sorted(given & needs.keys()):
        raise SettingError(f"{flag(name)} applies to a blend only with {needs[name]}")
