"""The tables about data with no labels."""

from textnb.report import Results
from textnb.report.render.feed_findings import DRIFT_TESTS
from textnb.report.render.table import Table, table
from textnb.report.render.tables import MANY_CLASSES
from textnb.report.render.wording import interval, noun, percent, plural, points, quoted, tags


def shares(r: Results) -> Table:
    """Keep a few classes in the order of their names; of many, put those whose share changed most first."""
    classes = r["classes"]
    change = {label: row["estimate"] - classes[label]["training_share"] for label, row in r["shares"].items()}
    labels = list(change)
    title = "Class shares" + f" among the familiar {noun(r)}s" * r["shares_of_familiar"]
    if len(labels) > MANY_CLASSES:
        labels.sort(key=lambda label: (not classes[label]["changed"], -abs(change[label])))
        title += ", the most changed first"
    rows = (
        {"Label": label, "Training": percent(classes[label]["training_share"]), "Now": percent(now["estimate"])}
        | {"95% interval": interval((now["low"], now["high"]))}
        | {"Clear change": points(change[label]) * classes[label]["changed"], "Decisions": classes[label]["decisions"]}
        for label, now in ((label, r["shares"][label]) for label in labels)
    )
    before = [classes[label]["training_share"] for label in labels]
    after = [r["shares"][label]["estimate"] for label in labels]
    largest = max(*before, *after)
    bars = {1: [share / largest for share in before], 2: [share / largest for share in after]}
    return table(title, "<", rows)._replace(bars=bars)


def drift_tests(r: Results) -> Table:
    rows = (
        {
            "Test": DRIFT_TESTS[test["test"]][0],
            "Changed?": "yes" if test["changed"] else "slightly" if test["significant"] else "no",
        }
        | {"p-value": "<0.0001" if test["p_value"] < 0.0001 else f"{test['p_value']:.2g}"}
        for test in r["drift_tests"]
    )
    return table("Drift tests", "<<", rows)


def terms(r: Results) -> Table:
    rows = (
        {
            "Term": term,
            "Now": percent(row["share"]),
            "Training": percent(row["training_share"]) if row["training_share"] else "never",
        }
        for term, row in r["term_shares"].items()
    )
    return table("New and risen terms", "<", rows)


def slices(r: Results) -> Table:
    ranked = sorted(r.get("slices", {}).items(), key=lambda pair: pair[1]["mean_confidence"])
    rows = (
        {"Value": value, "Commonest decision": tags(row["commonest_decision"]), plural(r): row["documents"]}
        | {"Mean confidence": percent(row["mean_confidence"]), "Unfamiliar": percent(row["unfamiliar_share"])}
        for value, row in ranked
    )
    return table(f"By {quoted(r.get('by') or '')}, the least confident first", "<<", rows)
