"""What labelling tools add to their exports: verdicts on the labels, annotations, and columns of bookkeeping."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import compress
from typing import Any

import msgspec

from textnb.data.records import Batch
from textnb.readers.columns.cells import BadRecordError, string, strings
from textnb.readers.columns.label_objects import chosen_in, object_labels
from textnb.readers.columns.names import LABEL, ends_among, quoted, words

Sample = Mapping[str, Sequence[Any]]
ANSWERS = {"accept", "reject", "ignore"}  # Prodigy's
# Where Label Studio has a task's annotations: in exports, in those before version 1, and in its cloud storage.
ANNOTATIONS = ("annotations", "completions", "result")
BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")


class Verdicts(msgspec.Struct, frozen=True):
    """A column that says which records' labels are not to be learned."""

    column: str
    answers: tuple[str, ...] | None  # those that are kept; None for any
    note: str
    offered: str | None = None  # the label of every record, if the answers to it are the classes

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,) if self.offered is None else (self.column, "label")

    def accepted(self, columns: Sample) -> list[bool]:
        cells = columns[self.column]
        if self.answers is None:
            return [cell is not None for cell in cells]
        return [answer in self.answers for answer in map(cache(_answer), strings(cells))]

    def applied(self, batch: Batch, columns: Sample) -> Batch:
        for record, label in enumerate(() if self.offered is None else strings(columns["label"])):
            if label != self.offered:
                problem = f"the records before this one were all asked about {quoted(str(self.offered))}"
                raise BadRecordError(record, f"{problem}; pass --label label to learn the labels that were accepted")
        kept = batch.take(list(compress(range(len(batch)), self.accepted(columns))))
        kept.remarks = batch.remarks | ({self.note: len(batch) - len(kept)} if len(kept) < len(batch) else {})
        return kept


def label_candidates(sample: Sample) -> list[str]:
    """Return the columns in which a labelling tool would have put the labels, if one wrote these."""
    if not _is_prodigy(sample):
        # These tools have no such column of their own, and other files have a "result" or "annotations" too.
        return [] if any("." not in name and ends_among(name, LABEL) for name in sample) else _annotations(sample)
    if "accept" in sample:
        return ["accept"]
    # If one label was offered for every text, the answers are the two classes.
    return ["answer"] if len(set(map(string, sample.get("label", ())))) == 1 else []


def _annotations(sample: Sample) -> list[str]:
    # Before version 1.3, doccano wrote a list of objects such as {"label": 2}.
    listed = [one for cell in sample.get("annotations", ()) if isinstance(cell, list) for one in cell]
    if listed and all(isinstance(one, dict) and "label" in one for one in listed) and object_labels(listed):
        return ["annotations"]
    return [name for name in sample if _is_question(name, sample)]


def verdicts_for(sample: Sample, labels: Sequence[str]) -> Verdicts | None:
    if _is_prodigy(sample) and labels == ["answer"]:
        offered = set(strings(sample.get("label", ())))
        note = 'skipped {} records whose "answer" is ignore'
        return Verdicts("answer", ("accept", "reject"), note, offered.pop() if len(offered) == 1 else None)
    if _is_prodigy(sample) and labels:
        return Verdicts("answer", ("accept", ""), 'skipped {} records whose "answer" is not accept')
    if len(labels) == 1 and _is_question(labels[0], sample):
        return Verdicts(labels[0], None, "skipped {} tasks that were cancelled or have no annotation")
    return None


def is_label_studio(sample: Sample) -> bool:
    return "annotations" in sample and any(name.startswith("data.") for name in sample)


def bookkeeping(sample: Sample) -> list[str]:
    """Return the columns that Label Studio adds to its CSV and JSON-MIN, which could pass for labels."""
    return [name for name in BOOKKEEPING if name in sample] if {"annotation_id", "lead_time"} <= sample.keys() else []


def choices(annotations: list[Any]) -> dict[str, list[str]] | None:
    """Return the choices made for each question of a Label Studio task; None if nobody finished it.

    Among several annotations, the ground truth counts, else the commonest, else the last.
    """
    if any(isinstance(one, dict) and "from_name" in one for one in annotations):  # the results of one annotation
        annotations = [{"result": annotations}]
    finished = [
        one for one in annotations if _is_annotation(one) and not (one.get("was_cancelled") or one.get("skipped"))
    ]
    made = [_choices_in(one["result"]) for one in [one for one in finished if one.get("ground_truth")] or finished]
    if not made:
        return None
    questions = dict.fromkeys(question for one in made for question in one)
    return {
        question: list(Counter(one.get(question, ()) for one in made[::-1]).most_common(1)[0][0])
        for question in questions
    }


def _choices_in(results: list[Any]) -> dict[str, tuple[str, ...]]:
    """A rating is taken as the label only where nothing was chosen."""
    answered = (one for one in results if isinstance(one, dict) and isinstance(one.get("value"), dict))
    values = {string(one.get("from_name")): one["value"] for one in answered}
    chosen = {name: tuple(sorted(made)) for name, value in values.items() if (made := chosen_in(value)) is not None}
    return chosen or {name: (string(value["rating"]),) for name, value in values.items() if "rating" in value}


def _is_annotation(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("result"), list)


def _is_question(name: str, sample: Sample) -> bool:
    if "." not in name or name.partition(".")[0] not in ANNOTATIONS:
        return False
    has_tasks = any(other.startswith(("data.", "task.data.")) for other in sample)
    return has_tasks and {type(cell) for cell in sample[name] if cell is not None} == {list}


def _is_prodigy(sample: Sample) -> bool:
    """A few answers may have been retyped, but some are as it wrote them."""
    cells = strings(sample.get("answer", ()))
    answers = list(filter(None, map(_answer, cells)))
    are_its = 2 * sum(answer in ANSWERS for answer in answers) > len(answers) and not ANSWERS.isdisjoint(cells)
    return are_its and ("label" in sample or "accept" in sample)


def _answer(cell: str) -> str:
    return " ".join(words(cell[:40]))
