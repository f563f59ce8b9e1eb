"""The lines that say which model a report is about and how it decides, and those that introduce each example."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from textnb.report import Results
from textnb.report.render.wording import percent, quoted, tags


def about(r: Results) -> list[tuple[str, str]]:
    """Return the lines under the heading, each with its name."""
    lines = [("Data", r["description"])]
    if r["model"]:
        model = "Model of the first fold" if r.get("folds") else "Model"
        lines += [(model, f"{r['name']} ({r['model']})"), ("Rule", " ".join(_rule(r["rule"], r["policy"])))]
    if changes := r.get("changes"):
        lines.append(("Compared with", changes["models"][0]))
    return [(name, text) for name, text in lines if text]


def _rule(rule: Results, policy: Results) -> Iterator[str]:
    yield _choice(rule, policy)
    if rule["spam_cutoff"] is not None:
        band = f"{_probability(rule['ham_cutoff'])} and {_probability(rule['spam_cutoff'])}"
        yield f"Unsure where the probability of {quoted(rule['positive'])} is between {band}."
    if (least := rule["min_confidence"]) is not None:
        target = policy.get("target_accuracy")
        yield f"Unsure below a probability threshold of {_probability(least)}."
        if target:
            routed = percent(rule["expected_routed_share"])
            yield f"That is for a target accuracy of {100 * target:g}%, and should route {routed} of the records."
    if priors := policy.get("priors"):
        yield f"Priors: {'estimated from this data' if priors == 'estimate' else priors}."


def _choice(rule: Results, policy: Results) -> str:
    threshold = rule["threshold"]
    match rule["kind"]:
        case "costs":
            return "The decision of least expected loss under --costs."
        case "threshold":
            rate = policy.get("max_fpr")
            aim = f", for at most {100 * rate:g}% false positives (--max-fpr {rate:g})" if rate else ""
            return f"{quoted(rule['positive'])} from a probability threshold of {_probability(threshold)} up{aim}."
        case "each label" if threshold is not None and rule["positive"] is None:
            return f"Every label from a probability threshold of {threshold:g} up."
        case "each label":
            own = "" if threshold is None else f"; that of {quoted(rule['positive'])} is {threshold:g}"
            return f"Every label whose probability reaches its own threshold{own}."
    return "The likeliest label."


def _probability(value: float) -> str:
    """Keep enough digits to tell a threshold from 1."""
    return f"{value:.{max(4, 2 - math.floor(math.log10(1 - value or 1)))}g}"


class Caption(NamedTuple):
    """Reads as "labelled `label`, `verb` `other` (`remark`)". Any part may be empty."""

    where: str
    label: str
    verb: str
    other: str
    remark: str = ""

    def __str__(self) -> str:
        said = ", ".join(filter(None, [self.label and f"labelled {self.label}", f"{self.verb} {self.other}".strip()]))
        return f"{self.where}: {said}" + f" ({self.remark})" * bool(self.remark)


def mistake(row: Results) -> Caption:
    verb = "taken for" if row["missed"] else "also given" if row["label"] else "given"
    return Caption(row["where"], tags(row["label"]), verb, row["decision"], percent(row["probability"]))


def suspect(row: Results) -> Caption:
    suggested = tags(row["suggested"])
    return Caption(row["where"], tags(row["label"]), "but looks like", suggested, percent(row["probability"]))


def changed(row: Results) -> Caption:
    label = "" if row["label"] is None else tags(row["label"])
    return Caption(row["where"], label, f"was {tags(row['old'])}, now", tags(row["new"]), row["outcome"] or "")


def unfamiliar_title(r: Results) -> str:
    return "Least familiar" if r["measures_familiarity"] else "Least confident"


def unfamiliar(row: Results) -> Caption:
    return Caption(row["where"], "", "given", tags(row["decision"]), f"{percent(row['probability'])}, {row['status']}")


def copies(group: Results) -> Caption:
    """Where labels disagree, each record that is named is followed by its own."""
    what = f"{len(group['ids']):,} {'identical' if group['exact'] else 'nearly identical'}"
    shown = group["examples"]
    more = "; …" * (len(group["ids"]) > len(shown))
    if len(group["labels"]) > 1:
        where = "; ".join(f"{row['where']} ({tags(row['label'])})" for row in shown)
        return Caption(where + more, "", f"{what}, labelled", " ≠ ".join(map(tags, group["labels"])))
    return Caption("; ".join(row["where"] for row in shown) + more, "".join(map(tags, group["labels"])), what, "")


def evidence(row: Results, most: int) -> list[tuple[str, float]]:
    """Return the parts of a mistake's log odds, which add up: the prior, the weightiest terms, and all the rest."""
    parts = [("(prior)", row["prior"]), *((item["term"], item["share"]) for item in row["evidence"][:most])]
    rest = row["log_odds"] - sum(share for _, share in parts)
    return parts + [("(the rest)", rest)] * (abs(rest) >= 0.05)
