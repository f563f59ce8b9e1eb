"""What training noticed about its data, for the user."""

from textnb.classifiers.base import Fit
from textnb.data.labels import listed, spelling_notes
from textnb.data.records import remarks
from textnb.engine.summary import Summary
from textnb.readers.columns.labels import perhaps_several
from textnb.storage.state import State

_HANDFUL = 25  # labelled records for each class
_FEWEST_IN_A_POOL = 20


def reading_notes(summary: Summary) -> list[str]:
    spellings = spelling_notes(summary.reading.spellings, summary.plan.exact_labels)
    return [*remarks(summary.reading.remarks), *_skipped(summary), *spellings]


def model_notes(state: State, fit: Fit) -> list[str]:
    notes = []
    if lonely := [label for label, count in zip(state.labels, state.label_counts, strict=True) if count == 1]:
        notes.append(f"only one example of {listed(lonely)}; expect little of such a class")
    if not state.settings.multi_label and (several := perhaps_several(list(map(str, state.labels)))):
        notes.append(f"if {several!r} is several labels, pass --multi-label")
    is_text = not (state.inputs.mail or state.inputs.columns.features or state.settings.multi_label)
    if is_text and fit.summary.sample.batch.texts and state.records < _HANDFUL * len(state.labels):
        notes.append("with so few labels, unlabelled texts of the same kind usually help much: see --unlabelled")
    if not fit.held_out.evidence.any() and not state.classifier.score(fit.summary.sample.batch).evidence.any():
        notes.append("the model knows nothing in its own training records; check the columns and the flags for terms")
    return notes


def _skipped(summary: Summary) -> list[str]:
    reading = summary.reading
    if not reading.unlabelled:
        return []
    sizes = reading.part_sizes.items()
    numbers = [sum(size for at, size in sizes if at < part) + row + 1 for part, row in reading.first_unlabelled]
    more = ", ..." if reading.unlabelled > len(numbers) else ""
    records = "record" if reading.unlabelled == 1 else "records"
    note = f"skipped {reading.unlabelled:,} {records} with no label: {records} {listed(numbers)}{more}"
    is_pool = reading.unlabelled >= max(_FEWEST_IN_A_POOL, summary.class_counts.sum() / 4)
    if is_pool and summary.sample.batch.texts is not None:
        note += "; to learn from them too, give `train` the same file again after --unlabelled"
    return [note]
