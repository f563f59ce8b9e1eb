"""The distribution of any variable of a belief network, given any others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from textnb.classifiers.base import Classifier
from textnb.classifiers.columns.graph import known_name
from textnb.classifiers.columns.network import BeliefNetwork, impossible
from textnb.data.labels import listed
from textnb.data.numbers import is_word
from textnb.data.records import Label
from textnb.decide.scores import softmax
from textnb.errors import InputError, ModelError
from textnb.features.table.column import Column
from textnb.features.table.schema import Schema


class NetworkState(Protocol):
    """What a query needs of a model's state."""

    @property
    def classifier(self) -> Classifier: ...
    @property
    def labels(self) -> Sequence[Label]: ...


def query(state: NetworkState, variable: str, given: Mapping[str, Any]) -> dict[str, float]:
    """Return P(variable | given) by value. What is not given, or given as empty, is summed out."""
    classifier = state.classifier
    if not isinstance(classifier, BeliefNetwork):
        raise ModelError("this model is not a belief network; train with --method network or tan")
    if not state.labels:
        raise ModelError("the model has forgotten every record; learn some first")
    target = _number(classifier, variable, "the query")
    codes = np.full(len(classifier.names), -1)
    for name, value in given.items():
        number = _number(classifier, name, "--given")
        if codes[number] >= 0:
            raise InputError(f"{classifier.names[number]} is given twice; a variable has one value at a time")
        codes[number] = _code(state, classifier, number, value)
    joint = classifier.network.log_joint(target, codes[:, None])
    if codes[target] >= 0:
        joint[0, np.arange(joint.shape[1]) != codes[target]] = -np.inf
    if np.isneginf(joint).all():
        raise impossible(", ".join(f"{name}={value}" for name, value in given.items()))
    return dict(zip(classifier.values(state.labels, target), softmax(joint)[0].tolist(), strict=True))


def _number(classifier: BeliefNetwork, name: str, source: str) -> int:
    return classifier.names.index(known_name(name, classifier.names, source))


def _code(state: NetworkState, classifier: BeliefNetwork, number: int, value: Any) -> int:
    values = classifier.values(state.labels, number)
    variable = classifier.layout.variables[number - 1]
    if str(value) in values:
        return values.index(str(value))
    columns = classifier.layout.schema.columns
    column = columns[number - 1] if 0 < number <= len(columns) else Column(classifier.names[number], False)
    if not column.category(value):
        return -1
    if number and variable.cuts is not None and not is_word(value):
        read = Schema((column,)).numbers({variable.name: [value]})
        (code,) = variable.observed(read[variable.name]).codes(classifier.levels[number - 1]).tolist()  # type: ignore[union-attr]
    else:
        code = {column.category(name): code for code, name in enumerate(values)}.get(column.category(value), -1)
    if code < 0:
        raise InputError(
            f"{classifier.names[number]} was never {value!r} in training; its values are {listed(values, 20)}"
        )
    return code
