"""The distribution of any variable of a belief network, given any others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from textnb.decide.scores import softmax
from textnb.errors import InputError, ModelError
from textnb.labels import listed
from textnb.methods.base import Scorer
from textnb.methods.graph import known_name
from textnb.methods.network import BeliefNetwork, impossible
from textnb.records import Label
from textnb.text.categories import category
from textnb.text.columns import Schema
from textnb.text.numerals import is_word


class Trained(Protocol):
    """What a query needs of a model's state."""

    @property
    def scorer(self) -> Scorer: ...
    @property
    def labels(self) -> Sequence[Label]: ...


def query(state: Trained, variable: str, given: Mapping[str, Any]) -> dict[str, float]:
    """Return P(variable | given) by value. What is not given, or given as empty, is summed out."""
    scorer = state.scorer
    if not isinstance(scorer, BeliefNetwork):
        raise ModelError("this model is not a belief network; train with --method network or tan")
    if not state.labels:
        raise ModelError("the model has forgotten every record; learn some first")
    target, codes = _number(scorer, variable, "the query"), np.full(len(scorer.names), -1)
    for name, value in given.items():
        number = _number(scorer, name, "--given")
        if codes[number] >= 0:
            raise InputError(f"{scorer.names[number]} is given twice; a variable has one value at a time")
        codes[number] = _code(state, scorer, number, value)
    joint = scorer.network.log_joint(target, codes[:, None])
    if codes[target] >= 0:
        joint[0, np.arange(joint.shape[1]) != codes[target]] = -np.inf
    if np.isneginf(joint).all():
        raise impossible(", ".join(f"{name}={value}" for name, value in given.items()))
    return dict(zip(scorer.values(state.labels, target), softmax(joint)[0].tolist(), strict=True))


def _number(scorer: BeliefNetwork, name: str, source: str) -> int:
    return scorer.names.index(known_name(name, scorer.names, source))


def _code(state: Trained, scorer: BeliefNetwork, number: int, value: Any) -> int:
    values, variable = scorer.values(state.labels, number), scorer.layout.variables[number - 1]
    if str(value) in values:
        return values.index(str(value))
    if not category(value):
        return -1
    if number and variable.cuts is not None and not is_word(value):
        read = Schema((scorer.layout.schema.columns[number - 1],)).numbers({variable.name: [value]})
        (code,) = variable.observed(read[variable.name]).codes(scorer.levels[number - 1]).tolist()  # type: ignore[union-attr]
    else:
        code = {category(name): code for code, name in enumerate(values)}.get(category(value), -1)
    if code < 0:
        raise InputError(f"{scorer.names[number]} was never {value!r} in training; its values are {listed(values, 20)}")
    return code
