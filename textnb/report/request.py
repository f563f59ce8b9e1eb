"""What a report is asked for, from the command line or from Python."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from textnb.data.records import Dataset
from textnb.engine.workers import Progress
from textnb.errors import SettingError
from textnb.model import Model
from textnb.settings import flag


@dataclass(frozen=True, kw_only=True)
class ReportRequest:
    models: Sequence[tuple[Path | None, Model]] = ()  # each with its file, if it has one; the newer last
    settings: Mapping[str, Any] = field(default_factory=dict)  # for training
    policy: Mapping[str, Any] = field(default_factory=dict)
    compare: Sequence[str] = ()
    folds: int | None = None
    by: str | None = None  # a column that the data keeps
    review: Path | None = None
    review_size: int | None = None
    label_named: bool = False  # whether the user chose the column of labels
    without_labels: Callable[[], Dataset] | None = None  # opens the data again, with no column of labels
    jobs: int | None = None
    scheduler: Any = None
    progress: tuple[Progress | None, Progress | None] = (None, None)  # for reading, and for cross-validation

    def check(self) -> None:
        if len(self.models) > 2:
            raise SettingError("-m takes one model, or an old one and a new one to compare")
        if len({model.state.settings.multi_label for _, model in self.models}) > 1:
            raise SettingError("one of the models is multi-label and the other is not, so they cannot be compared")
        training = {**self.settings, "compare": self.compare or None, "folds": self.folds}
        for name, value in training.items():
            if value is not None and any(getattr(m.state.settings, name, None) != value for _, m in self.models):
                raise SettingError(
                    f"{flag(name)} is for training, and -m measures a trained model; leave out one of them"
                )
        if self.folds is not None and self.folds < 2:
            raise SettingError(f"--folds must be 2 or more, not {self.folds}")
        if self.review_size is not None and (self.review is None or self.review_size < 1):
            raise SettingError("--review-size is a number of records, 1 or more, for --review FILE.csv")
        if self.review and self.review.suffix.lower() != ".csv":
            raise SettingError(f"{self.review}: --review writes CSV; name the file .csv")
