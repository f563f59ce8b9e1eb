"""What each kind of report returns, before its records are located and its findings are written."""

from typing import NamedTuple

from textnb.report import Results
from textnb.report.measure.judge import Judge
from textnb.report.measure.suspects import Flagged


class Measured(NamedTuple):
    results: Results
    notes: list[str]  # on how the data was read
    part_sizes: dict[int, int]  # for `places.name_records`
    flagged: Flagged  # for --review


def about_model(judge: Judge) -> Results:
    method = judge.state.settings.method
    return {"name": judge.name, "method": method, "model": judge.model.headline, "rule": judge.rule()}
