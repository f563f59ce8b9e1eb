"""Records as a model's counts and ledger have them: under the rules of the release that trained it."""

from functools import partial

import numpy as np
from msgspec.structs import replace

from textnb.data.digests import TableReader, digests_of, with_digests
from textnb.data.labels import Labels
from textnb.data.records import Batch, Dataset
from textnb.readers.python_labels import with_label_sets
from textnb.storage.state import State
from textnb.training.prepare import as_read


def as_learned(data: Dataset, state: State) -> Dataset:
    """Return the records with the texts, digests and labels that this model's counts and ledger would have."""
    return with_labels_of(data, state).changed(
        partial(_as_learned, state.inputs.reading_rules, state.classifier.table_schema)
    )


def with_labels_of(data: Dataset, state: State) -> Dataset:
    """Return the records with their labels in the form and the spelling that the model has."""
    return with_label_sets(data, state.settings.multi_label).changed(partial(_respelled, state.names))


def _respelled(names: Labels, batch: Batch) -> Batch:
    return replace(batch, labels=names.respelled(batch.labels))


def has_learned(batch: Batch, state: State) -> np.ndarray:
    """Say which of these records are in the model's ledger."""
    return state.ledger.has(digests_of(_as_learned(state.inputs.reading_rules, state.classifier.table_schema, batch)))


def _as_learned(rules: int, schema: TableReader | None, batch: Batch) -> Batch:
    return with_digests(as_read(rules, batch), rules, schema)
