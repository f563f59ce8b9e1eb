"""The few plain sentences that a report opens with: the score, then whatever most affects trust in it."""

from __future__ import annotations

from collections.abc import Iterator

from textnb.report import Results
from textnb.report.plain import plain
from textnb.report.tables import confusions
from textnb.report.wording import counted, decimal, interval, noun, percent, quoted, records, some

_MOST = 7
_MISCALIBRATED = 0.05
_OFTEN_MISSED = 0.3
_ENOUGH_TO_JUDGE = 10  # records of a class


def with_findings(results: Results) -> Results:
    results = plain(results)
    topics = [_score, _unknown, _seen, _leaks, _cost, _unsure, _errors, _suspects, _copies, _comparison]
    topics += [_too_few, _calibration, _learning, _empty]
    if results["accuracy"] is None:
        topics = [_unscored, _copies, _empty]
    return {"findings": [sentence for topic in topics for sentence in topic(results)][:_MOST], **results}


def _unscored(r: Results) -> Iterator[str]:
    lengths = r.get("tokens_per_document")
    size = f" of typically {counted(lengths['median'], 'token')}" if lengths else ""
    yield f"The data has {records(r, r['documents'])}{size}."
    if not r["labels"]:
        yield "No labels were found, so no model was tested; if a column holds them, name it with --label."
    else:
        yield f"No model was tested: that takes two labels and two different {noun(r)}s."


def _score(r: Results) -> Iterator[str]:
    accuracy, baseline, tested = r["accuracy"], r["baseline"], records(r, r["documents"])
    where = f"In {r['folds']}-fold cross-validation on {tested}" if r.get("folds") else f"On {tested}"
    if r["multi_label"]:
        yield (
            f"{where}, micro-F1 is {decimal(r['micro_f1'])} and macro-F1 {decimal(r['macro_f1'])}; "
            f"{percent(accuracy)} get exactly the right labels."
        )
        return
    yield (
        f"{where}, the model is right {percent(accuracy)} of the time ({interval(r['accuracy_interval'])}). Its error "
        f"is {percent(1 - accuracy)}, against {percent(1 - baseline['accuracy'])} for always saying "
        f"{quoted(baseline['label'])}."
        + " That is not clearly better."
        * (r["accuracy_interval"][0] <= baseline["accuracy"] < 1 and not r["cost"])
    )


def _unknown(r: Results) -> Iterator[str]:
    if unknown := r.get("unknown_labels"):
        count = sum(r["classes"][label]["documents"] for label in unknown)
        yield f"The model has never learned {some(unknown)}, so it cannot be right on {records(r, count)}."


def _seen(r: Results) -> Iterator[str]:
    seen = r.get("seen_in_training")
    if seen == r["documents"]:
        yield f"Every {noun(r)} is also in the model's training data, so new data may score lower."
    elif seen and r["kind"] != "table":  # Equal rows of a table are separate observations.
        yield (
            f"The model was trained on {seen:,} of these {noun(r)}s ({percent(seen / r['documents'])}); on the others "
            f"its accuracy is {percent(r['unseen_accuracy'])}."
        )


def _leaks(r: Results) -> Iterator[str]:
    if ablation := r.get("without_giveaways"):
        first, terms = r["giveaways"][0], ablation["terms"]
        yield (
            f"{quoted(first['term'])} gives the label away: it is in {percent(first['coverage'])} of "
            f"{quoted(first['label'])} and {percent(first['elsewhere'])} of the rest. Without "
            f"{'it' if len(terms) == 1 else f'the {len(terms):,} such terms'}, accuracy goes from "
            f"{percent(ablation['accuracy_with'])} to {percent(ablation['accuracy'])}."
        )
    for column in r.get("columns", ()):
        if column["gives_label_away"]:
            yield f"The column {quoted(column['name'])} alone gives the label away; check that new data will have it."


def _cost(r: Results) -> Iterator[str]:
    if cost := r["cost"]:
        plain_rule = cost["likeliest_label"]
        yield (
            f"Under these costs a {noun(r)} costs {cost['expected']:,.4g} on average, against "
            + ("" if plain_rule is None else f"{plain_rule:,.4g} for taking the likeliest label and ")
            + f"{cost['baseline']:,.4g} for always deciding {quoted(cost['baseline_decision'])}."
        )
    for place, decision in list(enumerate(r["decisions"]))[len(r["labels"]) :]:
        if count := sum(row[place] for row in r["confusion"]):
            yield f"{quoted(decision)} is the decision for {records(r, count)}, which accuracy counts as not right."


def _unsure(r: Results) -> Iterator[str]:
    ok, unsure = r["statuses"]["ok"], r["statuses"]["unsure"]["documents"]
    if unsure:
        rest = f"; when sure it is right {percent(ok['accuracy'])} of the time" if ok["documents"] else ""
        yield f"It is unsure of {records(r, unsure)} ({percent(unsure / r['documents'])}){rest}."


def _errors(r: Results) -> Iterator[str]:
    missed, alarms = r["false_negative_rate"], r["false_positive_rate"]
    if missed is not None and alarms is not None:
        yield (
            f"It misses {percent(missed)} of {quoted(r['positive'])} (false negatives) and wrongly flags "
            f"{percent(alarms)} of the rest (false positives).{_trade(r)}"
        )
        return
    judged = {label: row for label, row in r["classes"].items() if row["documents"] >= _ENOUGH_TO_JUDGE}
    if len(judged) > 2 and (f1 := judged[weakest := min(judged, key=lambda label: judged[label]["f1"])]["f1"]) < 1:
        mixups = [
            f" The commonest mistake is {quoted(truth)} taken for {quoted(said)} ({records(r, count)})."
            for truth, said, count in confusions(r)[:1]
        ]
        yield f"The weakest class is {quoted(weakest)}, with F1 {decimal(f1, 2)}.{''.join(mixups)}"


def _trade(r: Results) -> str:
    if r["false_negative_rate"] < max(_OFTEN_MISSED, 3 * r["false_positive_rate"]) or r["cost"]:
        return ""
    lower = next(row for row in r["thresholds"] if row["threshold"] == 0.2)
    if lower["false_negative_rate"] >= r["false_negative_rate"]:
        return ""
    missed, alarms = percent(lower["false_negative_rate"]), percent(lower["false_positive_rate"])
    return f" A threshold of 0.2 would make these {missed} and {alarms}."


def _suspects(r: Results) -> Iterator[str]:
    if count := len(r.get("suspect_labels", ())):
        yield (
            f"{counted(count, 'label')} ({percent(count / r['documents'])}) may be wrong: a model that had not seen "
            f"the {noun(r)} firmly disagrees."
        )


def _copies(r: Results) -> Iterator[str]:
    exact, near = r.get("duplicates", 0), r.get("near_duplicates", 0)
    if (exact or near) and r["kind"] != "table":
        kinds = [counted(count, kind) for count, kind in ((exact, "duplicate"), (near, "near-duplicate")) if count]
        conflicts = r["conflicting_duplicates"]
        clash = f"; the labels disagree in {counted(conflicts, 'group')}" if conflicts else ""
        kept = " Copies were held out together, so they do not inflate the score." if r["folds"] else ""
        if r["folds"] and r["templated"]:
            kept = (
                f" {records(r, r['templated'])} follow templates too common to hold out, which may flatter the score."
            )
        yield f"The data has {' and '.join(kinds)}{clash}.{kept}"


def _comparison(r: Results) -> Iterator[str]:
    if len(rows := r.get("comparison") or ()) > 1:
        best, *others = sorted(rows, key=lambda row: -row["accuracy"])
        tied = [row["method"] for row in others if not row["clearly_worse"]]
        verdict = f"its lead over {some(tied)} could be chance" if tied else "its lead is more than chance"
        yield f"Of the methods compared, {quoted(best['method'])} does best ({percent(best['accuracy'])}); {verdict}."


def _too_few(r: Results) -> Iterator[str]:
    if lonely := r.get("untestable_labels"):
        yield f"There is only one distinct example of {some(lonely)}, so none is left to learn from when it is held out."
    elif r.get("folds") and (
        few := [name for name, row in r["classes"].items() if row["documents"] < _ENOUGH_TO_JUDGE]
    ):
        yield f"There are fewer than {_ENOUGH_TO_JUDGE} examples of {some(few)}, too few to learn or to measure well."


def _calibration(r: Results) -> Iterator[str]:
    total = sum(row["documents"] for row in r["reliability"])
    stated, observed = (sum(row["documents"] * row[key] for row in r["reliability"]) for key in ("stated", "observed"))
    if abs(stated - observed) / total > max(_MISCALIBRATED, total**-0.5):
        yield (
            f"Its probabilities are too {'bold' if stated > observed else 'timid'}: it claims "
            f"{percent(stated / total)} on average where {percent(observed / total)} come true."
        )


def _learning(r: Results) -> Iterator[str]:
    if len(curve := r.get("learning_curve") or ()) > 1:
        gain = f"{100 * (curve[-1]['accuracy'] - curve[-2]['accuracy']):+.1f} points"
        if r["more_labels_would_help"]:
            yield f"More labels should help: the last doubling of the training data gave {gain}."
        else:
            yield f"More labels may not help much: the last doubling of the training data made no clear gain ({gain})."


def _empty(r: Results) -> Iterator[str]:
    if count := r.get("empty_documents"):
        yield f"There are no words in {records(r, count)}."
    elif count := r.get("statuses", {}).get("no-evidence", {}).get("documents"):
        yield f"The model knows nothing in {records(r, count)}, and falls back on the prior there."
