"""The report as text. Users' text is escaped before any colour is added."""

from collections.abc import Callable, Iterator
from operator import itemgetter

from textnb.report import Results
from textnb.report.render import figures, tables
from textnb.report.render.tables import Table
from textnb.report.render.wording import percent, tags
from textnb.util.escaping import display_width, printable

_EXAMPLES = 5
_LONGEST_NAME = 50
_NARROWEST = 12
_FEWEST_MEASURES = 5  # columns of the table of classes
_LARGEST_MATRIX = 30  # classes
_MATRIX = "Confusion (rows are true labels, columns decisions)"


class Terminal:
    def __init__(self, columns: int, style: Callable[..., str]) -> None:
        """`style` is `click.style`, or like it."""
        self._columns = columns
        self._style = style

    def text(self, r: Results) -> str:
        r = tables.in_reading_order(r)
        blocks = [self._opening(r), self._figures("Scores", figures.scores(r))]
        if r["accuracy"] is not None:
            shown = [tables.comparison(r), self._classes(r), self._confusion(r), tables.trade_off(r)]
            shown.append(tables.learning_curve(r))
            blocks += [*map(self._table, shown), self._examples("Most confident mistakes", r["mistakes"], _verdict)]
        if "duplicates" in r:
            blocks.append(self._figures("Corpus", figures.corpus(r)))
            blocks += [self._table(tables.columns(r)), self._table(tables.terms(r))]
            if common := r["common_terms"]:
                blocks.append([self._title("Common terms"), *self._wrapped(", ".join(common), "  ")])
            blocks.append(self._table(tables.giveaways(r), most=_EXAMPLES))
            blocks.append(self._examples("Duplicates", r["duplicate_groups"], _copies))
            blocks.append(self._examples("Labels that may be wrong", r["suspect_labels"], _verdict))
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def _opening(self, r: Results) -> list[str]:
        model = r["model"] and f"Model{' of the first fold' * bool(r.get('folds'))}: {r['model']}"
        about = [line for text in (r["description"], model) if text for line in self._wrapped(text, "")]
        findings = [line for finding in r["findings"] for line in self._wrapped(finding, "• ")]
        return [self._title(r["source"]), *(self._style(line, dim=True) for line in about), "", *findings]

    def _figures(self, title: str, shown: list[figures.Figure]) -> list[str]:
        return self._table(Table(title, [], list(map(list, shown)), "<><"))

    def _confusion(self, r: Results) -> Table:
        """Head the columns with names if they fit, else with numbers; or list the worst cells if nothing fits."""
        if r["confusion"] is None or len(r["labels"]) > _LARGEST_MATRIX:
            return tables.commonest_confusions(r)
        cells = [[f"{count:,}" if count else "·" for count in row] for row in r["confusion"]]
        numbers = [str(number) for number in range(1, len(r["labels"]) + 1)]
        numbered = [f"{number:>2} {label}" for number, label in zip(numbers, r["labels"], strict=True)]
        for names, heads in ((r["labels"], r["decisions"]), (numbered, numbers + r["decisions"][len(numbers) :])):
            rows = [[name, *row] for name, row in zip(names, cells, strict=True)]
            if self._fits(table := Table(_MATRIX, ["", *heads], rows, "<" + ">" * len(heads))):
                return table
        return tables.commonest_confusions(r)

    def _classes(self, r: Results) -> Table:
        """Long labels matter more than the last columns."""
        table = tables.classes(r)
        while len(table.header) > _FEWEST_MEASURES and not self._fits(table):
            table = Table(table.title, table.header[:-1], [row[:-1] for row in table.rows], table.align[:-1])
        return table

    def _examples(self, title: str, rows: list[Results], heading: Callable[[Results], str]) -> list[str]:
        lines: list[str] = []
        for row in rows[:_EXAMPLES]:
            evidence = ", ".join(f"{item['term']} {item['share']:+.1f}" for item in row.get("evidence", ())[:6])
            lines += self._wrapped(heading(row), "  ")
            for text, dim in filter(itemgetter(0), [(row["text"], False), (evidence, True)]):
                lines.append(self._style("    " + _clipped(printable(text), self._columns - 4), dim=dim or None))
        return lines and [self._title(title), *lines, *self._more(len(rows) - _EXAMPLES)]

    def _table(self, table: Table, most: int | None = None) -> list[str]:
        if not table.rows:
            return []
        rows = [list(map(printable, row)) for row in [table.header, *table.rows[:most]] if row]
        sizes = _sizes(rows)
        words = [at for at, align in enumerate(table.align) if align == "<"]
        if table.align[-1] == "<":  # The last column is running text, and may have the rest of the line.
            sizes[-1] = self._columns
        while words and _span(sizes) > self._columns:
            if sizes[widest := max(words, key=sizes.__getitem__)] <= _NARROWEST:
                break
            sizes[widest] -= 1
        lines = ["  " + "  ".join(map(_padded, row, sizes, table.align)).rstrip() for row in rows]
        if table.header:
            lines[0] = self._style(lines[0], dim=True)
        return [self._title(table.title), *lines, *self._more(len(table.rows) - len(table.rows[:most]))]

    def _fits(self, table: Table) -> bool:
        return _span(_sizes([table.header, *table.rows])) <= self._columns

    def _more(self, count: int) -> list[str]:
        return [self._style(f"  and {count:,} more in --format json", dim=True)] * (count > 0)

    def _title(self, title: str) -> str:
        return self._style(printable(title), bold=True)

    def _wrapped(self, text: str, lead: str) -> Iterator[str]:
        first, *words = printable(text).split(" ")
        line = lead + first
        for word in words:
            if display_width(line) + 1 + display_width(word) > self._columns:
                yield line
                line = " " * len(lead) + word
            else:
                line += " " + word
        yield line


def _verdict(row: Results) -> str:
    other = f"taken for {row['decision']}" if "decision" in row else f"but looks like {tags(row['suggested'])}"
    return f"id {row['id']}: {tags(row['label'])}, {other} ({percent(row['probability'])})"


def _copies(group: Results) -> str:
    ids, what, labels = figures.copies(group)
    return f"ids {ids}: {what}" + f", labelled {labels}" * bool(labels)


def _span(sizes: list[int]) -> int:
    return sum(sizes) + 2 * len(sizes)


def _sizes(rows: list[list[str]]) -> list[int]:
    return [min(max(map(display_width, column)), _LONGEST_NAME) for column in zip(*rows, strict=True)]


def _padded(text: str, size: int, align: str) -> str:
    text = _clipped(text, size)
    gap = " " * (size - display_width(text))
    return text + gap if align == "<" else gap + text


def _clipped(text: str, size: int) -> str:
    if display_width(text) <= size:
        return text
    text = text[:size]
    while display_width(text) >= size:
        text = text[:-1]
    return text + "…"
