"""What is in a corpus and how good a model is: one set of results, as plain data, terminal text or a web page."""

from typing import Any

Results = dict[str, Any]  # exactly what `textnb report --format json` prints
