"""What a report is about: the data, and the names of the models."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from textnb.data.records import Dataset
from textnb.report import Results
from textnb.report.measure.plain import kind_of, whole_characters

_UNNAMED = Dataset(list).name


def heading(data: Dataset, notes: Sequence[str], policy: Mapping[str, Any], by: str | None) -> Results:
    """The policy is recorded without its loss matrix."""
    given = {name: value for name, value in policy.items() if name != "costs" and value is not None}
    given |= {name: str(given[name]) for name in given.keys() & {"positive", "priors"}}
    return {
        "title": whole_characters("Report" if data.name == _UNNAMED else _without_folders(data.name)),
        "source": whole_characters(data.name),
        "description": whole_characters(data.description),
        "kind": kind_of(data),
        "notes": list(dict.fromkeys(map(whole_characters, notes))),
        "policy": given,
        **({"by": whole_characters(by)} if by else {}),
    }


def _without_folders(names: str) -> str:
    """Shorten each path in "data/a.csv, data/b.csv". The page is sent to people who need not see the folders."""
    return ", ".join(re.split(r"[/\\]", name.rstrip("/\\"))[-1] or name for name in names.split(", "))


def model_names(paths: Sequence[Path | None]) -> list[str | None]:
    """Name one or two models by their files, with as much of the folders as tells them apart."""
    files = [whole_characters(path.name) if path else None for path in paths]
    if len(paths) < 2 or (all(files) and files[0] != files[1]):
        return files
    whole = [path.resolve() for path in paths if path]
    if len(set(whole)) < 2:
        return ["old", "new"]
    return [whole_characters(str(path.relative_to(os.path.commonpath(whole)))) for path in whole]
