"""The opening sentences that compare methods, models, or slices of the data."""

from collections.abc import Iterator

from textnb.report import Results
from textnb.report.render.wording import cost, percent, quoted, records, some, subject


def winner(r: Results) -> Iterator[str]:
    if len(rows := r.get("comparison") or ()) < 2:
        return
    best, *others = sorted(rows, key=lambda row: row["rank"])
    tied = [row["method"] for row in others if not row["clearly_worse"]]
    verdict = f"though its lead over {some(tied)} may be chance" if tied else "by more than chance"
    lead = "costs least" if best["cost"] else "scores highest"
    scores = f"{_score(best)}, against {_score(others[0])} for {quoted(others[0]['method'])}"
    if _score(best) == _score(others[0]) and len(rows) == 2:
        yield f"{some([row['method'] for row in rows])} do equally well ({_score(best)})."
    else:
        yield f"{quoted(best['method'])} {lead} ({scores}), {verdict}."


def _score(row: Results) -> str:
    return cost(row["cost"]["expected"]) if row["cost"] else percent(row["accuracy"])


def changed(r: Results) -> Iterator[str]:
    if not (changes := r.get("changes")):
        return
    old, new = map(quoted, changes["models"])
    if not (count := changes["documents"]):
        yield f"{old} and {new} make the same decisions."
        return
    outcome = "" if changes["fixed"] is None else f": {new} fixes {changes['fixed']:,} and breaks {changes['broken']:,}"
    yield f"{old} and {new} differ on {records(r, count)} ({percent(count / r['documents'])}){outcome}."


def slices(r: Results) -> Iterator[str]:
    if len(rows := r.get("slices") or {}) < 2:
        return
    if worse := sorted((name for name in rows if rows[name]["clearly_worse"]), key=lambda name: rows[name]["accuracy"]):
        worst = rows[worse[0]]
        which = f"on {quoted(worse[0])} " * (len(worse) > 1)
        yield (
            f"{subject(r)} does clearly worse where {quoted(r['by'])} is {some(worse)}: {which}it is right "
            f"{percent(worst['accuracy'])} of the time ({records(r, worst['documents'])})."
        )
    else:
        yield f"{subject(r)} does not do clearly worse for any value of {quoted(r['by'])}."
