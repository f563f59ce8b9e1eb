"""The few plain sentences that a report opens with: the score, then whatever most affects trust in it."""

from collections.abc import Iterator

from textnb.report import Results
from textnb.report.render import comparison_findings as compared
from textnb.report.render import data_findings as data
from textnb.report.render import feed_findings as feed
from textnb.report.render.wording import (
    ENOUGH_TO_JUDGE,
    accuracy_of,
    cost,
    decimal,
    interval,
    noun,
    percent,
    points,
    quoted,
    records,
    some,
    subject,
)
from textnb.util.wording import counted

_MOST = 8
_MISCALIBRATED = 0.05
_OFTEN_MISSED = 0.3
_OFTEN_UNFAMILIAR = 0.05


def findings(r: Results) -> list[str]:
    if "drift" in r:
        topics = [feed.verdict, compared.changed, feed.unfamiliar, feed.shares, feed.confidence, feed.terms, feed.seen]
    elif r["accuracy"] is None:
        topics = [data.unscored, data.copies, data.empty]
    else:
        topics = [_score, compared.winner, compared.changed, compared.slices, _unknown, data.seen, data.leaks, _cost]
        topics += [_unsure, _unfamiliar, _errors, data.suspects, data.copies, data.too_few, _calibration, _learning]
        topics += [data.empty]
    return [sentence for topic in topics for sentence in topic(r)][:_MOST]


def _score(r: Results) -> Iterator[str]:
    accuracy = r["accuracy"]
    baseline = r["baseline"]
    tested = records(r, r["documents"])
    where = f"In {r['folds']}-fold cross-validation on {tested}" if r.get("folds") else f"On {tested}"
    if r.get("by_time"):
        where = f"On the latest {tested}, learning from earlier ones only"
    if r["multi_label"]:
        yield (
            f"{where}, {subject(r, 'the model')} has micro-F1 {decimal(r['micro_f1'])} and macro-F1 "
            f"{decimal(r['macro_f1'])}; {percent(accuracy)} get exactly the right labels."
        )
        return
    no_better = r["accuracy_interval"][0] <= baseline["accuracy"] < 1 and not r["cost"]
    yield (
        f"{where}, {subject(r, 'the model')} is right {accuracy_of(r)} of the time "
        f"({interval(r['accuracy_interval'])}). Its error is {percent(1 - accuracy)}, against "
        f"{percent(1 - baseline['accuracy'])} for always saying {quoted(baseline['label'])}."
        f"{' That is not clearly better.' * no_better}"
    )


def _unknown(r: Results) -> Iterator[str]:
    if unknown := r.get("unknown_labels"):
        count = sum(r["classes"][label]["documents"] for label in unknown)
        who = subject(r, "The model")
        yield f"{who} has never learned {some(unknown)}, so it cannot be right on {records(r, count)}."


def _cost(r: Results) -> Iterator[str]:
    if costs := r["cost"]:
        likeliest = costs["likeliest_label"]  # None if that may be a decision which the costs do not offer
        yield (
            f"Under these costs {subject(r, 'it')} loses {cost(costs['expected'])} per {noun(r)}, against "
            + ("" if likeliest is None else f"{cost(likeliest)} for taking the likeliest label and ")
            + f"{cost(costs['baseline'])} for always deciding {quoted(costs['baseline_decision'])}."
        )
    for place, decision in list(enumerate(r["decisions"]))[len(r["labels"]) :]:
        if count := sum(row[place] for row in r["confusion"]):
            yield f"{subject(r)} decides {quoted(decision)} for {records(r, count)}; accuracy counts those as wrong."


def _unsure(r: Results) -> Iterator[str]:
    ok = r["statuses"]["ok"]
    unsure = r["statuses"]["unsure"]["documents"]
    if unsure:
        decided = f"; it decides {percent(ok['documents'] / r['documents'])} by itself"
        rest = f"{decided}, and is right on {percent(ok['accuracy'])} of those" if ok["documents"] else ""
        if rest and r["positive"]:
            alarms = r["classes"][r["positive"]]["sure_false_positives"]
            rest += f", with {counted(alarms, 'false positive')}"
        yield f"{subject(r)} is unsure of {records(r, unsure)} ({percent(unsure / r['documents'])}){rest}."


def _unfamiliar(r: Results) -> Iterator[str]:
    flagged = r["statuses"].get("unfamiliar", {"documents": 0})
    if flagged["documents"] >= max(_OFTEN_UNFAMILIAR * r["documents"], ENOUGH_TO_JUDGE):
        yield (
            f"{subject(r)} finds {percent(flagged['documents'] / r['documents'])} of the {noun(r)}s unlike its "
            f"training data, and is right on {percent(flagged['accuracy'])} of those."
        )


def _errors(r: Results) -> Iterator[str]:
    missed = r["false_negative_rate"]
    alarms = r["false_positive_rate"]
    if missed is not None and alarms is not None:
        who = f"Counting unsure decisions too, {subject(r, 'it')}" if r["statuses"]["unsure"]["documents"] else ""
        yield (
            f"{who or subject(r)} misses {percent(missed)} of {quoted(r['positive'])} (false negatives) and wrongly "
            f"flags {percent(alarms)} of the rest (false positives).{_trade(r)}"
        )
        return
    judged = {label: row for label, row in r["classes"].items() if row["documents"] >= ENOUGH_TO_JUDGE}
    if len(judged) > 2 and (f1 := judged[weakest := min(judged, key=lambda label: judged[label]["f1"])]["f1"]) < 1:
        mixups = [
            f" Its commonest mistake is {quoted(row['label'])} taken for {quoted(row['decision'])} "
            f"({records(r, row['documents'])})."
            for row in r["confusions"][:1]
        ]
        yield f"{subject(r, 'The model')} is weakest on {quoted(weakest)}, with F1 {decimal(f1, 2)}.{''.join(mixups)}"


def _trade(r: Results) -> str:
    if r["false_negative_rate"] < max(_OFTEN_MISSED, 3 * r["false_positive_rate"]) or r["cost"]:
        return ""
    lower = next(row for row in r["thresholds"] if row["threshold"] == 0.2)
    if lower["false_negative_rate"] >= r["false_negative_rate"]:
        return ""
    missed = percent(lower["false_negative_rate"])
    alarms = percent(lower["false_positive_rate"])
    return f" A threshold of 0.2 would make these {missed} and {alarms}."


def _calibration(r: Results) -> Iterator[str]:
    total = sum(row["documents"] for row in r["reliability"])
    stated, observed = (sum(row["documents"] * row[key] for row in r["reliability"]) for key in ("stated", "observed"))
    if abs(stated - observed) / total > max(_MISCALIBRATED, total**-0.5):
        yield (
            f"{subject(r)} is {'over' if stated > observed else 'under'}confident: it claims "
            f"{percent(stated / total)} on average where {percent(observed / total)} come true."
        )


def _learning(r: Results) -> Iterator[str]:
    if curve := r.get("learning_curve"):
        gain = points(curve[-1]["accuracy"] - curve[-2]["accuracy"])
        doubling = f"{subject(r, 'the model')}: the last doubling of the training data"
        if r["more_labels_would_help"]:
            yield f"More labels should help {doubling} gave {gain}."
        else:
            yield f"More labels may not help {doubling} made no clear gain ({gain})."
