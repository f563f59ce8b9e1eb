"""The opening sentences that are about the data rather than the model."""

from collections.abc import Iterator

from textnb.report import Results
from textnb.report.render.wording import ENOUGH_TO_JUDGE, noun, percent, points, quoted, records, some, subject
from textnb.util.wording import counted

_MANY_CLASSES = 20
_NEGLIGIBLE = 0.01  # a change in accuracy


def unscored(r: Results) -> Iterator[str]:
    lengths = r.get("tokens_per_document")
    size = f" of typically {counted(lengths['median'], 'token')}" if lengths else ""
    yield f"The data has {records(r, r['documents'])}{size}."
    if not r["labels"]:
        yield "No labels were found, so no model was tested; if a column holds them, name it with --label."
    else:
        yield f"No model was tested: that takes two labels and two different {noun(r)}s."


def seen(r: Results) -> Iterator[str]:
    seen = r.get("seen_in_training")
    if seen == r["documents"]:
        yield f"{subject(r, 'The model')} was trained on every {noun(r)} here, so new data may score lower."
    elif seen and r["kind"] != "table":  # Equal rows of a table are separate observations.
        yield (
            f"{subject(r, 'The model')} was trained on {seen:,} of these {noun(r)}s "
            f"({percent(seen / r['documents'])}); on the others its accuracy is {percent(r['unseen_accuracy'])}."
        )


def leaks(r: Results) -> Iterator[str]:
    ablation = r.get("without_giveaways")
    # Among many narrow classes, a few are bound to have a word of their own.
    if ablation and (len(r["labels"]) <= _MANY_CLASSES or ablation["accuracy_change"] < -_NEGLIGIBLE):
        first = r["giveaways"][0]
        others = len(ablation["terms"]) - 1
        yield (
            f"{quoted(first['term'])} gives the label away: it is in {percent(first['coverage'])} of "
            f"{quoted(first['label'])} and {percent(first['elsewhere'])} of the rest. Without it"
            f"{f' and {others:,} more like it' if others else ''}, accuracy changes by "
            f"{points(ablation['accuracy_change'])}."
        )
    for column in r.get("columns", ()):
        if column["gives_label_away"]:
            yield f"The column {quoted(column['name'])} alone gives the label away; check that new data will have it."


def suspects(r: Results) -> Iterator[str]:
    if count := len(r.get("suspect_labels", ())):
        yield (
            f"{counted(count, 'label')} ({percent(count / r['documents'])}) may be wrong: a model that had not seen "
            f"the {noun(r)} firmly disagrees, though the mistake may be its own."
        )


def copies(r: Results) -> Iterator[str]:
    exact = r.get("duplicates", 0)
    near = r.get("near_duplicates", 0)
    if (exact or near) and r["kind"] != "table":
        kinds = [counted(count, kind) for count, kind in ((exact, "duplicate"), (near, "near-duplicate")) if count]
        conflicts = r["conflicting_duplicates"]
        clash = f"; the labels disagree in {counted(conflicts, 'group')}" if conflicts else ""
        kept = " Copies were held out together, so they do not inflate the score." if r["folds"] else ""
        if r["folds"] and r["templated"] >= r["documents"] / 100:
            kept = (
                f" {records(r, r['templated'])} follow templates too common to hold out, which may flatter the score."
            )
        yield f"The data has {' and '.join(kinds)}{clash}.{kept}"


def too_few(r: Results) -> Iterator[str]:
    if lonely := r.get("untestable_labels"):
        yield f"There is only one distinct example of {some(lonely)}, which cannot be both learned and tested."
    elif r.get("folds") and (few := [name for name, row in r["classes"].items() if row["documents"] < ENOUGH_TO_JUDGE]):
        yield f"There are fewer than {ENOUGH_TO_JUDGE} examples of {some(few)}, too few to learn or to measure well."


def empty(r: Results) -> Iterator[str]:
    if count := r.get("empty_documents"):
        yield f"There are no words in {records(r, count)}."
    elif count := r.get("statuses", {}).get("no-evidence", {}).get("documents"):
        yield f"{subject(r, 'The model')} knows nothing in {records(r, count)}, and falls back on the prior there."
