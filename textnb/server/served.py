"""One version of the model, ready for requests. A request uses one version throughout."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec

from textnb.decide.policy import Policy
from textnb.errors import SettingError
from textnb.mail.filter import MailFilter
from textnb.model import Model
from textnb.predictor import Predictor
from textnb.server.config import Config
from textnb.server.layers import mail_classifier
from textnb.server.users import UserFilters, user_model_path

SAMPLE_MESSAGE = b"Subject: ready\n\nfor use\n"
_CACHED_POLICIES = 32
_LONGEST_CACHED_POLICY = 100_000  # bytes


class ServedModel:
    """Making one raises TextNBError if the model does not suit the server's flags."""

    def __init__(self, model: Model, config: Config, fingerprint: str | None = None) -> None:
        self.model = model
        self.fingerprint = fingerprint
        self._config = config
        self._predictors: dict[bytes, Predictor] = {}
        self._default = model.predictor(**config.policy) if len(model.labels) > 1 else None
        if config.users:
            mail_classifier(model.state)
        if config.spamd is not None:
            self.judge(None)

    def warm_up(self) -> None:
        """A model builds its tables on first use, which no request should wait for."""
        inputs = self.model.state.inputs
        if self._config.spamd is not None:
            self.judge(None)(SAMPLE_MESSAGE)
        elif self._default and not (inputs.vectors or inputs.columns.features):
            self._default(["ready for use"])

    def predictor(self, options: Mapping[str, Any]) -> Predictor:
        """Return the predictor for a request's decision options, which prevail over the server's flags."""
        if self._default and not options:
            return self._default
        key = msgspec.json.encode(options)
        if (predictor := self._predictors.get(key)) is None:
            predictor = self.model.predictor(**_with_defaults(options, self._config.policy))
            if len(self._predictors) >= _CACHED_POLICIES:
                self._predictors.clear()
            if len(key) <= _LONGEST_CACHED_POLICY:
                self._predictors[key] = predictor
        return predictor

    def judge(self, user: bytes | None) -> MailFilter:
        """Return the mail filter for a spamd user."""
        if user and self._config.users:
            return self._user_filters.judge(user_model_path(self._config.users, user))
        return self._shared_filter

    @cached_property
    def _shared_filter(self) -> MailFilter:
        return MailFilter(self.model, self._config.policy, self._config.header)

    @cached_property
    def _user_filters(self) -> UserFilters:
        return UserFilters(self._shared_filter, self._config)


def _with_defaults(options: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Add each default that can stand beside the options. A threshold, for one, displaces the server's costs."""
    policy = dict(options)
    for name, value in defaults.items():
        with suppress(SettingError):
            Policy(**{name: value, **policy})
            policy.setdefault(name, value)
    return policy
