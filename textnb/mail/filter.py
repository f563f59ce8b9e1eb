"""A model's verdict on one message, as the filter and the server give it."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol

from textnb.data.labels import Labels
from textnb.errors import ModelError, SettingError
from textnb.mail import cutoffs
from textnb.mail.headers import HEADER
from textnb.mail.records import message_records
from textnb.mail.sender_headers import SENDER_HEADERS
from textnb.util.escaping import printable

_RULES = ("costs", "threshold", "max_fpr", "spam_cutoff", "ham_cutoff")
_LONGEST_LABEL = 200  # A header line may not pass 998 bytes.


class Verdict(NamedTuple):
    kind: Literal["spam", "ham", "unsure"]  # any label but spam is of the kind ham
    word: str  # Spam, Ham, Unsure or the label
    probability: float  # the one shown: of spam, unless the word is some other label
    spam_probability: float  # of the likeliest label, if the model has no spam

    def __str__(self) -> str:
        return f"{self.word}, probability={self.probability:.4f}"


UNINFORMED = Verdict("unsure", "Unsure", 0.5, 0.5)


class MailModel(Protocol):
    """What a filter needs of `textnb.Model`, which this layer may not import."""

    @property
    def labels(self) -> list[Any]: ...
    @property
    def state(self) -> Any: ...
    @property
    def predictor(self) -> Callable[..., Any]: ...


class MailFilter:
    def __init__(self, model: MailModel, policy: dict[str, Any], header: str = HEADER) -> None:
        inputs = model.state.inputs
        if inputs.vectors or inputs.columns.features or model.state.settings.multi_label:
            raise ModelError("only a model that gives mail or text one label can judge a message; train one on mail")
        if policy.get("priors") == "estimate":
            raise SettingError("--priors estimate needs many records at once, and a filter sees one message")
        self.model = model
        self.header = checked_header(header)
        self.names = Labels(model.labels, exact=False)
        self.spam = self.names.position(policy.get("positive", "spam"))
        if self.spam is not None and not policy.keys() & _RULES:  # A text model gets mail's cutoffs too.
            policy = {**policy, "ham_cutoff": cutoffs.HAM_CUTOFF}
        policy = {"unfamiliar_rate": 0, **policy} if not inputs.mail else policy
        self.predictor = model.predictor(**policy) if len(model.labels) > 1 else None
        self.decider = self.predictor.decider if self.predictor else None

    def __call__(self, message: bytes) -> Verdict:
        if self.predictor is None:
            return UNINFORMED
        # Anyone can forge SpamAssassin's report around a harmless message, so all that came is judged.
        predictions = self.predictor(message_records([message], unwrap=False))
        probability = float(predictions.probability[0])
        (choice,) = predictions.choices.tolist()
        spamminess = probability if self.spam is None else float(predictions.probabilities[0, self.spam])
        if predictions.status != ["ok"]:
            return Verdict("unsure", "Unsure", spamminess, spamminess)
        kind: Literal["spam", "ham"] = "spam" if choice == self.spam else "ham"
        if str(label := predictions.decisions[choice]).casefold() == kind:
            return Verdict(kind, kind.title(), spamminess, spamminess)
        return Verdict(kind, printable(label)[:_LONGEST_LABEL], probability, spamminess)

    def line(self, verdict: Verdict) -> str:
        return f"{self.header}: {verdict}"


def checked_header(name: str) -> str:
    if not re.fullmatch("[!-9;-~]{1,100}", name):
        raise SettingError(f"--header is a header's name, such as {HEADER}, with no colon or spaces; not {name!r}")
    if name.lower() in SENDER_HEADERS:
        raise SettingError(f"--header {name} would replace a header of the sender's; choose one such as {HEADER}")
    return name
