"""The report's tables about the data."""

from __future__ import annotations

from textnb.report import Results
from textnb.report.tables import Figure, Table
from textnb.report.wording import noun, percent, plural, tags


def corpus(r: Results) -> list[Figure]:
    shown = [Figure(plural(r), f"{r['documents']:,}", "")]
    if len(sizes := [row["documents"] for row in r["classes"].values()]) > 1:
        shown.append(Figure("Labels", f"{len(sizes):,}", f"of {min(sizes):,} to {max(sizes):,} {noun(r)}s"))
    if words := r["tokens_per_document"]:
        shown += [
            Figure("Median tokens", f"{words['median']:,.0f}", f"from {words['least']:,} to {words['most']:,}"),
            Figure("Vocabulary", f"{r['vocabulary']:,}", f"{r['tokens_in_one_document']:,} in one {noun(r)} only"),
            Figure("Empty", f"{r['empty_documents']:,}", "ids " * bool(r["empty_ids"]) + _first(r["empty_ids"])),
        ]
    if r["kind"] == "table":
        return [*shown, Figure("Repeated rows", f"{r['duplicates']:,}", "taken as separate observations")]
    return [*shown, Figure("Duplicates", f"{r['duplicates']:,}", f"and {r['near_duplicates']:,} near-duplicates")]


def balance(r: Results) -> Table:
    sizes = sorted(((row["documents"], label) for label, row in r["classes"].items()), key=lambda pair: -pair[0])
    rows = [[label, f"{size:,}", percent(size / r["documents"])] for size, label in sizes]
    return Table("Class balance", ["Label", plural(r), "Share"], rows, "<>>")


def columns(r: Results) -> Table:
    rows = [[row["name"], f"{row['distinct']:,}", f"{row['missing']:,}", row["values"]] for row in r["columns"]]
    return Table("Columns", ["Column", "Distinct", "Missing", "Values"], rows, "<>><")


def terms(r: Results) -> Table:
    rows = [[label, ", ".join(row["term"] for row in found)] for label, found in r["distinctive_terms"].items()]
    return Table("Distinctive terms", ["Label", "Terms"], [row for row in rows if row[1]], "<<")


def giveaways(r: Results) -> Table:
    rows = [[row["term"], row["label"], percent(row["coverage"]), percent(row["elsewhere"])] for row in r["giveaways"]]
    return Table("Terms that give the label away", ["Term", "Label", "In its class", "Elsewhere"], rows, "<<>>")


def duplicates(r: Results) -> Table:
    rows = [
        [
            f"{len(row['ids']):,}",
            "exact" if row["exact"] else "near",
            _first(row["ids"]),
            " ≠ ".join(map(tags, row["labels"])),
            row["text"],
        ]
        for row in r["duplicate_groups"]
    ]
    return Table("Duplicates", ["Copies", "Kind", "Ids", "Labels", "Text"], rows, "><<<<")


def suspects(r: Results) -> Table:
    rows = [
        [row["id"], tags(row["label"]), tags(row["suggested"]), percent(row["probability"]), row["text"]]
        for row in r["suspect_labels"]
    ]
    return Table("Labels that may be wrong", ["Id", "Label", "Suggested", "Probability", "Text"], rows, "<<<><")


def _first(ids: list[str], most: int = 3) -> str:
    return ", ".join([*ids[:most], *["…"] * (len(ids) > most)])
