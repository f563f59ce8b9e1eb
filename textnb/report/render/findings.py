"""The few plain sentences that a report opens with: the score, then whatever most affects trust in it."""

from collections.abc import Iterator

from textnb.report import Results
from textnb.report.measure.plain import plain
from textnb.report.render import data_findings as data
from textnb.report.render.tables import confusions
from textnb.report.render.wording import (
    ENOUGH_TO_JUDGE,
    accuracy_of,
    decimal,
    interval,
    noun,
    percent,
    points,
    quoted,
    records,
    some,
)
from textnb.util.wording import counted

_MOST = 7
_MISCALIBRATED = 0.05
_OFTEN_MISSED = 0.3


def with_findings(results: Results) -> Results:
    results = plain(results)
    topics = [_score, _unknown, data.seen, data.leaks, _comparison, _cost, _unsure, _errors, data.suspects, data.copies]
    topics += [data.too_few, _calibration, _learning, data.empty]
    if results["accuracy"] is None:
        topics = [data.unscored, data.copies, data.empty]
    return {"findings": [sentence for topic in topics for sentence in topic(results)][:_MOST], **results}


def _score(r: Results) -> Iterator[str]:
    accuracy = r["accuracy"]
    baseline = r["baseline"]
    tested = records(r, r["documents"])
    where = f"In {r['folds']}-fold cross-validation on {tested}" if r.get("folds") else f"On {tested}"
    if r["multi_label"]:
        yield (
            f"{where}, micro-F1 is {decimal(r['micro_f1'])} and macro-F1 {decimal(r['macro_f1'])}; "
            f"{percent(accuracy)} get exactly the right labels."
        )
        return
    no_better = r["accuracy_interval"][0] <= baseline["accuracy"] < 1 and not r["cost"]
    yield (
        f"{where}, the model is right {accuracy_of(r)} of the time ({interval(r['accuracy_interval'])}). Its error "
        f"is {percent(1 - accuracy)}, against {percent(1 - baseline['accuracy'])} for always saying "
        f"{quoted(baseline['label'])}.{' That is not clearly better.' * no_better}"
    )


def _unknown(r: Results) -> Iterator[str]:
    if unknown := r.get("unknown_labels"):
        count = sum(r["classes"][label]["documents"] for label in unknown)
        yield f"The model has never learned {some(unknown)}, so it cannot be right on {records(r, count)}."


def _cost(r: Results) -> Iterator[str]:
    if cost := r["cost"]:
        likeliest = cost["likeliest_label"]  # None if that may be a decision which the costs do not offer
        yield (
            f"Under these costs a {noun(r)} costs {cost['expected']:,.4g} on average, against "
            + ("" if likeliest is None else f"{likeliest:,.4g} for taking the likeliest label and ")
            + f"{cost['baseline']:,.4g} for always deciding {quoted(cost['baseline_decision'])}."
        )
    for place, decision in list(enumerate(r["decisions"]))[len(r["labels"]) :]:
        if count := sum(row[place] for row in r["confusion"]):
            yield f"{quoted(decision)} is the decision for {records(r, count)}, which accuracy counts as not right."


def _unsure(r: Results) -> Iterator[str]:
    ok = r["statuses"]["ok"]
    unsure = r["statuses"]["unsure"]["documents"]
    if unsure:
        rest = f"; when sure it is right {percent(ok['accuracy'])} of the time" if ok["documents"] else ""
        if rest and r["positive"]:
            alarms = r["classes"][r["positive"]]["sure_false_positives"]
            rest += f", with {counted(alarms, 'false positive')}"
        yield f"It is unsure of {records(r, unsure)} ({percent(unsure / r['documents'])}){rest}."


def _errors(r: Results) -> Iterator[str]:
    missed = r["false_negative_rate"]
    alarms = r["false_positive_rate"]
    if missed is not None and alarms is not None:
        yield (
            f"{'Counting unsure decisions too, it' if r['statuses']['unsure']['documents'] else 'It'} "
            f"misses {percent(missed)} of {quoted(r['positive'])} (false negatives) and wrongly flags "
            f"{percent(alarms)} of the rest (false positives).{_trade(r)}"
        )
        return
    judged = {label: row for label, row in r["classes"].items() if row["documents"] >= ENOUGH_TO_JUDGE}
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
    missed = percent(lower["false_negative_rate"])
    alarms = percent(lower["false_positive_rate"])
    return f" A threshold of 0.2 would make these {missed} and {alarms}."


def _comparison(r: Results) -> Iterator[str]:
    if len(rows := r.get("comparison") or ()) > 1:
        best, *others = sorted(rows, key=lambda row: -row["accuracy"])
        tied = [row["method"] for row in others if not row["clearly_worse"]]
        verdict = f"though not clearly above {some(tied)}" if tied else "by more than chance"
        yield f"Of those compared, {quoted(best['method'])} scores highest ({percent(best['accuracy'])}), {verdict}."


def _calibration(r: Results) -> Iterator[str]:
    total = sum(row["documents"] for row in r["reliability"])
    stated, observed = (sum(row["documents"] * row[key] for row in r["reliability"]) for key in ("stated", "observed"))
    if abs(stated - observed) / total > max(_MISCALIBRATED, total**-0.5):
        yield (
            f"Its probabilities are too {'bold' if stated > observed else 'timid'}: it claims "
            f"{percent(stated / total)} on average where {percent(observed / total)} come true."
        )


def _learning(r: Results) -> Iterator[str]:
    if curve := r.get("learning_curve"):
        gain = points(curve[-1]["accuracy"] - curve[-2]["accuracy"])
        if r["more_labels_would_help"]:
            yield f"More labels should help: the last doubling of the training data gave {gain}."
        else:
            yield f"More labels may not help much: the last doubling of the training data made no clear gain ({gain})."
