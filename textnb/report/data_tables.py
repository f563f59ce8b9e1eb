"""The report's tables about the data."""

from __future__ import annotations

from textnb.report import Results
from textnb.report.tables import Figure, Table, of_largest
from textnb.report.wording import counted, noun, percent, plural, tags


def corpus(r: Results) -> list[Figure]:
    shown = [Figure(plural(r), f"{r['documents']:,}", "")]
    if len(sizes := [row["documents"] for row in r["classes"].values()]) > 1:
        spread = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
        shown.append(Figure("Labels", f"{len(sizes):,}", f"of {spread} {noun(r)}s each"))
    if words := r["tokens_per_document"]:
        shown += [
            Figure("Median tokens", f"{words['median']:,.0f}", f"from {words['least']:,} to {words['most']:,}"),
            Figure("Vocabulary", f"{r['vocabulary']:,}", f"{r['tokens_in_one_document']:,} in one {noun(r)} only"),
            Figure("Empty", f"{r['empty_documents']:,}", _ids(r["empty_ids"])),
        ]
    if r["kind"] == "table":
        return [*shown, Figure("Repeated rows", f"{r['duplicates']:,}", "taken as separate observations")]
    near = counted(r["near_duplicates"], "near-duplicate")
    return [*shown, Figure("Duplicates", f"{r['duplicates']:,}", f"and {near}")]


def balance(r: Results) -> Table:
    sizes = sorted(((row["documents"], label) for label, row in r["classes"].items()), key=lambda pair: -pair[0])
    rows = [[label, f"{size:,}", percent(size / r["documents"])] for size, label in sizes]
    return Table(
        "Class balance", ["Label", plural(r), "Share"], rows, "<>>", {1: of_largest([size for size, _ in sizes])}
    )


def columns(r: Results) -> Table:
    rows = [[row["name"], f"{row['distinct']:,}", f"{row['missing']:,}", row["values"]] for row in r["columns"]]
    return Table("Columns", ["Column", "Distinct", "Missing", "Values"], rows, "<>><")


def terms(r: Results) -> Table:
    rows = [[label, ", ".join(row["term"] for row in found)] for label, found in r["distinctive_terms"].items()]
    return Table("Distinctive terms", ["Label", "Terms"], [row for row in rows if row[1]], "<<")


def giveaways(r: Results) -> Table:
    rows = [[row["term"], row["label"], percent(row["coverage"]), percent(row["elsewhere"])] for row in r["giveaways"]]
    return Table("Terms that give the label away", ["Term", "Label", "In its class", "Elsewhere"], rows, "<<>>")


def copies(group: Results) -> tuple[str, str, str]:
    """Return a group's first ids, what it is, and its labels."""
    kind = "identical" if group["exact"] else "nearly identical"
    return _first(group["ids"]), f"{len(group['ids']):,} {kind}", " ≠ ".join(map(tags, group["labels"]))


def _ids(ids: list[str]) -> str:
    return f"id{'s' * (len(ids) > 1)} {_first(ids)}" if ids else ""


def _first(ids: list[str], most: int = 3) -> str:
    return ", ".join([*ids[:most], *["…"] * (len(ids) > most)])
