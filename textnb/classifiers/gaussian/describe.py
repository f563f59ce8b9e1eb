"""What `inspect` says of a Gaussian model."""

from typing import Any

import numpy as np

from textnb.classifiers.dense_explain import shares
from textnb.classifiers.gaussian.densities import Densities
from textnb.features.embeddings.lsa import LSA
from textnb.stats.moments import Moments, ratio


def strongest_terms(densities: Densities, lsa: LSA, top: int) -> list[list[str]]:
    """Return, for each class, the terms that would move an average record most toward it."""
    centre = densities.centre
    steps = np.pad(lsa.directions[lsa.spelled], ((0, 0), (0, len(centre) - lsa.directions.shape[1])))
    pulls = shares(densities.scores, centre, steps.astype(np.float32))
    pulls -= pulls.mean(axis=1, keepdims=True)
    return [[lsa.spellings[at] for at in np.argsort(-pull)[:top] if pull[at] > 0] for pull in pulls.T]


def column_facts(moments: Moments, labels: list[str], names: list[str]) -> dict[str, Any]:
    """Return the mean and deviation in each class of the last columns, which have these `names`."""
    cells = moments.present.sum(axis=0) if moments.form == "pooled" else moments.present
    deviations = np.broadcast_to(np.sqrt(ratio(moments.squares, cells)), moments.means.shape)
    return {
        name: {
            label: {"mean": float(moments.means[k, column]), "sd": float(deviations[k, column])}
            for k, label in enumerate(labels)
        }
        for column, name in enumerate(names, start=-len(names))
    }
