"""A trained multi-label model, as Python callers and the command line use it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from textnb.data.records import Batch, Dataset
from textnb.decide.scores import Scores
from textnb.engine.multilabel import EVERY, by_label
from textnb.engine.workers import Workers
from textnb.model import Model
from textnb.readers.from_python import Embed
from textnb.storage.multilabel_state import MultiLabelState

if TYPE_CHECKING:
    from textnb.training.edit import Edit


class MultiLabelModel(Model):
    """`predict` gives a list of labels for each record, and `predict_proba` each label's own probability.

    `policy` is any of threshold (for all labels, or for the one named `positive`) and min_confidence.
    """

    state: MultiLabelState  # type: ignore[assignment]

    def __init__(self, state: MultiLabelState, embed: Embed | None = None, notes: list[str] | None = None) -> None:
        super().__init__(state, embed, notes)  # type: ignore[arg-type]

    @property
    def records(self) -> int:
        return int(self.state.spread.class_counts[: EVERY + 1].sum())

    @property
    def thresholds(self) -> dict[Any, float]:
        """The probability from which each label is given."""
        return dict(zip(self.state.labels, self.state.calibration.thresholds.tolist(), strict=True))

    @property
    def headline(self) -> str:
        return f"multi-label {self.state.classifier.headline()}, calibrated"

    @property
    def expectation(self) -> str | None:
        if (f1 := self._held_out_f1()) is None:
            return None
        return f"micro-F1 {f1[0]:.3f} and macro-F1 {f1[1]:.3f} (on {len(self.state.held_out.truth):,} held-out records)"

    def inspect(self, top: int = 10) -> dict[str, Any]:
        state = self.state
        (micro, macro) = self._held_out_f1() or (None, None)
        classes = {
            str(label): {"documents": count, "prior": count / self.records, "threshold": threshold}
            for (label, count), threshold in zip(self.label_counts.items(), self.thresholds.values(), strict=True)
        }
        return {
            "method": state.settings.method,
            "model": self.headline,
            "settings": state.settings.given(),
            "documents": self.records,
            "labels": list(classes),
            "classes": classes,
            "calibrated": True,
            "held_out_micro_f1": micro,
            "held_out_macro_f1": macro,
            **state.classifier.describe(state.labels, top),
        }

    def score(self, batch: Batch) -> Scores:
        values, evidence = super().score(batch)
        return Scores(by_label(values) if len(batch) else values, evidence)

    def explain_batch(self, batch: Batch, decider: Any, top: int | None) -> tuple[Any, list[Any]]:
        from textnb.decide.multilabel.explain import explanations

        if not len(batch):
            return decider(self.score(batch)), []
        batch = self._prepared(batch)
        predictions = decider(self.score(batch))
        return predictions, list(explanations(self.state.classifier.explain(batch), predictions, decider, top))

    def edit(self, data: Dataset, workers: Workers, action: str) -> Edit:
        from textnb.training.multilabel_edit import edit_tags

        edit = edit_tags(self.state, data, self.workers(workers), action)
        self.state = edit.state  # type: ignore[assignment]
        self.notes = edit.notes
        return edit

    def _held_out_f1(self) -> tuple[float, float] | None:
        """Return the micro-F1, and the macro-F1 of the labels that the held-out records have."""
        truth = self.state.held_out.truth
        if not truth.any():
            return None
        chosen = self.state.default_decider(self.state.held_out.scores).chosen
        hits = (chosen & truth).sum(axis=0)
        sizes = chosen.sum(axis=0) + truth.sum(axis=0)
        had = truth.any(axis=0)
        return float(2 * hits.sum() / sizes.sum()), float((2 * hits[had] / sizes[had]).mean())
