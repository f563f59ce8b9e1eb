"""A finished report."""

import shutil
from typing import Any

from textnb.util.files import AnyPath, replacing


class Report(dict[str, Any]):
    """The results, as a dict with the keys of `textnb report --format json`.

    A notebook displays it as the page, and `print` as the terminal's text.

    Example:
        >>> import textnb
        >>> model = textnb.train(["a new phone", "a new law"], ["tech", "politics"])
        >>> report = textnb.evaluate(model, ["the law passed"], ["politics"])
        >>> report["accuracy"]
        1.0
        >>> report.save("report.html")
    """

    def html(self) -> str:
        """Return the page: one self-contained HTML document, with no script."""
        from textnb.report.render.page import page

        return page(self)

    def save(self, path: AnyPath) -> None:
        """Write the page."""
        content = self.html().encode()
        with replacing(path) as file:
            file.write(content)

    def __str__(self) -> str:
        from textnb.report.render.terminal import Terminal

        return Terminal(shutil.get_terminal_size((120, 24)).columns, lambda text, **_: text).text(self)

    def _repr_html_(self) -> str:
        from textnb.report.render.page import notebook_cell

        return notebook_cell(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython would otherwise list every key, in a console and in each saved notebook."""
        printer.text(str(self))
