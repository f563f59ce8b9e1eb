"""What labelling tools add to their exports: verdicts on the labels, annotations, and columns of bookkeeping."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import compress
from typing import Any

import msgspec

from textnb.data.records import Batch
from textnb.readers.columns.cells import string, strings
from textnb.readers.columns.names import words

Sample = Mapping[str, Sequence[Any]]
ANSWERS = {"accept", "reject", "ignore"}  # Prodigy's
ANNOTATIONS = ("annotations", "completions")  # where Label Studio has a task's; before version 1, the second
BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")


class Verdicts(msgspec.Struct, frozen=True):
    """A column that says which records' labels are not to be learned."""

    column: str
    answers: tuple[str, ...] | None  # those that are kept; None for any
    note: str

    def accepted(self, columns: Sample) -> list[bool]:
        cells = columns[self.column]
        if self.answers is None:
            return [cell is not None for cell in cells]
        return [answer in self.answers for answer in map(cache(_answer), strings(cells))]

    def applied(self, batch: Batch, columns: Sample) -> Batch:
        kept = batch.take(list(compress(range(len(batch)), self.accepted(columns))))
        kept.remarks = batch.remarks | ({self.note: len(batch) - len(kept)} if len(kept) < len(batch) else {})
        return kept


def label_candidates(sample: Sample) -> list[str]:
    """Return the columns in which Prodigy or Label Studio would have put the labels, if one of them wrote these."""
    if not _is_prodigy(sample):
        return [name for name in sample if _is_question(name)]
    if "accept" in sample:
        return ["accept"]
    # If one label was offered for every text, the answers are the two classes.
    return ["answer"] if len(set(map(string, sample.get("label", ())))) == 1 else []


def verdicts_for(sample: Sample, labels: Sequence[str]) -> Verdicts | None:
    if _is_prodigy(sample) and labels == ["answer"]:
        return Verdicts("answer", ("accept", "reject"), 'skipped {} records whose "answer" is ignore')
    if _is_prodigy(sample) and labels:
        return Verdicts("answer", ("accept", ""), 'skipped {} records whose "answer" is not accept')
    if len(labels) == 1 and _is_question(labels[0]):
        return Verdicts(labels[0], None, "skipped {} tasks that were cancelled or have no annotation")
    return None


def bookkeeping(sample: Sample) -> list[str]:
    """Return the columns that Label Studio adds to its CSV and JSON-MIN, which could pass for labels."""
    return [name for name in BOOKKEEPING if name in sample] if {"annotation_id", "lead_time"} <= sample.keys() else []


def choices(annotations: list[Any]) -> dict[str, list[str]] | None:
    """Return the choices made for each question of a Label Studio task; None if nobody finished it.

    Among several annotations, the ground truth counts, else the commonest, else the last.
    """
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
    found = {}
    for result in results:
        value = result.get("value") if isinstance(result, dict) else None
        if isinstance(value, dict) and isinstance(chosen := value.get("choices", value.get("taxonomy")), list):
            paths = ("/".join(map(string, path)) if isinstance(path, list) else string(path) for path in chosen)
            found[string(result.get("from_name"))] = tuple(sorted(paths))
    return found


def _is_annotation(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("result"), list)


def _is_question(name: str) -> bool:
    return "." in name and name.partition(".")[0] in ANNOTATIONS


def _is_prodigy(sample: Sample) -> bool:
    answers = list(filter(None, map(_answer, strings(sample.get("answer", ())))))
    return 2 * sum(answer in ANSWERS for answer in answers) > len(answers) and ("label" in sample or "accept" in sample)


def _answer(cell: str) -> str:
    return " ".join(words(cell[:40]))
