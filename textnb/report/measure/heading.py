"""What a report is about: the data, and the names of the models."""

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
        "title": "Report" if data.name == _UNNAMED else ", ".join(without_shared_folder(data.name.split(", "))),
        "source": whole_characters(data.name),
        "description": whole_characters(data.description),
        "kind": kind_of(data),
        "notes": list(dict.fromkeys(map(whole_characters, notes))),
        "policy": given,
        **({"by": whole_characters(by)} if by else {}),
    }


def without_shared_folder(names: Sequence[str]) -> list[str]:
    """Shorten names that start with a path. The page is sent to people who need not see the folders."""
    names = [name.rstrip("/\\") or name for name in names]
    ends = [found.end() for found in re.finditer(r"[/\\]", names[0])]
    start = max((end for end in ends if all(name.startswith(names[0][:end]) for name in names)), default=0)
    return [whole_characters(name[start:] or name) for name in names]


def model_names(paths: Sequence[Path | None]) -> list[str | None]:
    """Name one or two models by their files, with as much of the folders as tells them apart."""
    files = [whole_characters(path.name) if path else None for path in paths]
    if len(paths) < 2 or (all(files) and files[0] != files[1]):
        return files
    whole = [str(path.resolve()) for path in paths if path]
    return [*without_shared_folder(whole)] if len(set(whole)) == 2 else ["old", "new"]
