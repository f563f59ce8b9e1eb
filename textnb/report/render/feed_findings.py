"""The opening sentences for data with no labels: whether it has drifted from the training data, and how."""

from collections.abc import Iterator

from textnb.report import Results
from textnb.report.render.wording import interval, joined, noun, percent, quoted, records, some, subject

# By the name of a drift test: what it looks at, and what it means if it finds a change.
DRIFT_TESTS = {
    "familiarity": ("Unfamiliar records", "more are unfamiliar"),
    "confidence": ("Confidence", "its confidence has changed"),
    "mix": ("Mix of decisions", "the mix of classes has changed"),
    "terms": ("Terms", "some terms have become much commoner"),
}
_ENOUGH_TO_SHOW_DRIFT = 100  # records
_SHARES_NAMED = 2


def verdict(r: Results) -> Iterator[str]:
    these = f"The {records(r, r['documents'])}"
    training = f"what {subject(r, 'the model')} was trained on"
    if reasons := [DRIFT_TESTS[test["test"]][1] for test in r["drift_tests"] if test["changed"]]:
        yield f"Drift. {these} differ from {training}: {joined(reasons)}."
    elif not r["drift_tests"]:
        yield f"Drift could not be tested: {subject(r, 'the model')} has no held-out scores to compare with."
    elif r["documents"] < _ENOUGH_TO_SHOW_DRIFT:
        yield f"No drift was found, but only a very large change would show in {records(r, r['documents'])}."
    else:
        yield f"No drift. {these} look like {training}."


def shares(r: Results) -> Iterator[str]:
    before = {label: row["training_share"] for label, row in r["classes"].items()}
    moved = [label for label, row in r["classes"].items() if row["changed"]]
    moved.sort(key=lambda label: -abs(r["shares"][label]["estimate"] - before[label]))
    among = f"the familiar {noun(r)}s" if r["shares_of_familiar"] else "them"
    for label in moved[:_SHARES_NAMED]:
        now = r["shares"][label]
        yield (
            f"{quoted(label)} is about {percent(now['estimate'])} of {among} "
            f"({interval((now['low'], now['high']))}), "
            f"{'up' if now['estimate'] > before[label] else 'down'} from {percent(before[label])} in training."
        )
    if not moved:
        yield "No class's share has clearly changed since training."


def confidence(r: Results) -> Iterator[str]:
    expected = r["training_confidence"]
    before = "" if expected is None else f", against {percent(expected)} on held-out training {noun(r)}s"
    yield f"Its mean confidence is {percent(r['mean_confidence'])}{before}."
    if unsure := r["statuses"]["unsure"]["documents"]:
        decided = percent(r["statuses"]["ok"]["documents"] / r["documents"])
        yield f"It is unsure of {records(r, unsure)}, and decides {decided} by itself."


def unfamiliar(r: Results) -> Iterator[str]:
    if share := r["unfamiliar_share"]:
        expected = r["training_unfamiliar_share"]
        usual = "" if expected is None else f", where {percent(expected)} is usual"
        count = records(r, round(share * r["documents"]))
        yield f"It finds {count} unfamiliar ({percent(share)}{usual})."


def terms(r: Results) -> Iterator[str]:
    kinds = {"Never seen in training": r["new_terms"], "Much commoner than before": r["risen_terms"]}
    found = [f"{kind}: {some(names, 5)}." for kind, names in kinds.items() if names]
    if found and (r["drift"] or r["risen_terms"]):  # Any batch has a few new words.
        yield " ".join(found)


def seen(r: Results) -> Iterator[str]:
    if r["seen_in_training"] >= r["documents"] / 10 and r["kind"] != "table":
        yield f"It was trained on {percent(r['seen_in_training'] / r['documents'])} of these {noun(r)}s."
