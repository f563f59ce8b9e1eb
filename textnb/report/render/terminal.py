"""The report as text. Users' text is escaped before any colour is added."""

from collections.abc import Callable, Iterator

from textnb.report import Results
from textnb.report.render import captions, feed_tables, figures, tables
from textnb.report.render.captions import Caption
from textnb.report.render.table import Table
from textnb.util.escaping import display_width, printable

_EXAMPLES = 5
_LONGEST_NAME = 50
_NARROWEST = 12
_FEWEST_COLUMNS = 5
_FEW_ROWS = 10  # shown of a long table
_MATRIX = "Confusion (rows are true labels, columns decisions)"


class Terminal:
    def __init__(self, columns: int, style: Callable[..., str]) -> None:
        """`style` is `click.style`, or like it."""
        self._columns = columns
        self._style = style

    def text(self, r: Results) -> str:
        r = tables.in_reading_order(r)
        blocks = [self._opening(r)]
        if "drift" in r:
            blocks += self._feed(r)
        if r["accuracy"] is not None:
            blocks += self._scores(r)
        blocks.append(self._examples("Decisions that changed", r.get("changed", []), captions.changed))
        if "duplicates" in r:
            blocks += self._corpus(r)
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def _opening(self, r: Results) -> list[str]:
        about = [line for name, text in captions.about(r) for line in self._wrapped(f"{name}: {text}", "")]
        findings = [line for finding in r["findings"] for line in self._wrapped(finding, "• ")]
        return [self._title(r["title"]), *(self._style(line, dim=True) for line in about), "", *findings]

    def _feed(self, r: Results) -> Iterator[list[str]]:
        yield self._figures("The new data", figures.feed(r))
        for table in (feed_tables.drift_tests(r), feed_tables.shares(r), feed_tables.slices(r)):
            yield self._table(table)
        yield self._table(feed_tables.terms(r), most=_FEW_ROWS)
        yield self._examples(captions.unfamiliar_title(r), r["unfamiliar_examples"], captions.unfamiliar)

    def _scores(self, r: Results) -> Iterator[list[str]]:
        yield self._figures("Scores", figures.scores(r))
        for table in (tables.comparison(r), tables.slices(r), tables.classes(r)):
            yield self._table(self._narrowed(table))
        for table in (self._confusion(r), tables.trade_off(r), tables.learning_curve(r)):
            yield self._table(table)
        yield self._examples("Most confident mistakes", r["mistakes"], captions.mistake)

    def _corpus(self, r: Results) -> Iterator[list[str]]:
        yield self._figures("Corpus", figures.corpus(r))
        yield self._table(tables.columns(r))
        yield self._table(tables.terms(r))
        if common := r["common_terms"]:
            yield [self._title("Common terms"), *self._wrapped(", ".join(common), "  ")]
        yield self._table(tables.giveaways(r), most=_EXAMPLES)
        yield self._examples("Duplicates", r["duplicate_groups"], captions.copies)
        yield self._examples("Labels that may be wrong", r["suspect_labels"], captions.suspect)

    def _figures(self, title: str, shown: list[figures.Figure]) -> list[str]:
        return self._table(Table(title, [], list(map(list, shown)), "<><"))

    def _confusion(self, r: Results) -> Table:
        """Head the columns with names if they fit, else with numbers; if neither fits, list the worst cells."""
        if r["confusion"] is None or len(r["labels"]) > tables.MANY_CLASSES:
            return tables.commonest_confusions(r)
        cells = [[f"{count:,}" if count else "·" for count in row] for row in r["confusion"]]
        numbers = [str(number) for number in range(1, len(r["labels"]) + 1)]
        numbered = [f"{number:>2} {label}" for number, label in zip(numbers, r["labels"], strict=True)]
        for names, heads in ((r["labels"], r["decisions"]), (numbered, numbers + r["decisions"][len(numbers) :])):
            rows = [[name, *row] for name, row in zip(names, cells, strict=True)]
            if self._fits(table := Table(_MATRIX, ["", *heads], rows, "<" + ">" * len(heads))):
                return table
        return tables.commonest_confusions(r)

    def _narrowed(self, table: Table) -> Table:
        """Drop the last columns rather than cut long names."""
        while len(table.header) > _FEWEST_COLUMNS and not self._fits(table):
            table = Table(table.title, table.header[:-1], [row[:-1] for row in table.rows], table.align[:-1])
        return table

    def _examples(self, title: str, rows: list[Results], caption: Callable[[Results], Caption]) -> list[str]:
        lines: list[str] = []
        for row in rows[:_EXAMPLES]:
            lines += self._wrapped(str(caption(row)), "  ")
            if row["text"]:
                lines.append("    " + _clipped(printable(row["text"]), self._columns - 4))
            if "evidence" in row:
                evidence = ", ".join(f"{term} {share:+.1f}" for term, share in captions.evidence(row, 5))
                lines += (self._style(line, dim=True) for line in self._wrapped(evidence, "    "))
        return lines and [self._title(title), *lines, *self._more(len(rows) - _EXAMPLES)]

    def _table(self, table: Table, most: int | None = None) -> list[str]:
        if not table.rows:
            return []
        most = most or (_FEW_ROWS if len(table.rows) > tables.MANY_CLASSES else None)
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
        return [self._style(f"  and {count:,} more, in --html or --format json", dim=True)] * (count > 0)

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
