"""The shapes of HTTP requests and replies."""

from operator import attrgetter
from typing import Annotated, Any, Literal

import msgspec

from textnb.data.records import Label
from textnb.decide.policy import Policy
from textnb.decide.predictions import STATUSES
from textnb.errors import InputError

MOST_RECORDS = 100_000
_Bounded = msgspec.Meta(max_length=MOST_RECORDS)


class Records(msgspec.Struct, forbid_unknown_fields=True):
    texts: Annotated[list[str], _Bounded] | None = None
    rows: Annotated[list[dict[str, str | int | float | bool | None]], _Bounded] | None = None
    vectors: Annotated[list[list[float]], _Bounded] | None = None

    @property
    def data(self) -> list[Any]:
        given = [kind for kind in (self.texts, self.rows, self.vectors) if kind is not None]
        if len(given) != 1:
            raise InputError('give one of "texts", "rows" and "vectors", as in {"texts": ["some words"]}')
        if self.vectors and len(set(map(len, self.vectors))) > 1:
            raise InputError("the vectors differ in length")
        return given[0]


class _Wanted(Records):
    ids: Annotated[list[str | int], _Bounded] | None = None
    probabilities: bool = False
    explain: bool = False
    top: Annotated[int, msgspec.Meta(ge=0, le=1_000_000, description="Terms to explain by; 0 for all")] | None = None


# A request takes every option of a policy. These are narrowed to JSON; above all, costs are never a file's path.
_JSON_TYPES = {
    "costs": dict[str, dict[str, float]] | None,
    "positive": Label | None,
    "priors": str | dict[str, float] | None,
}
_OPTIONS = [(field.name, _JSON_TYPES.get(field.name, field.type), None) for field in msgspec.structs.fields(Policy)]
_option_values = attrgetter(*Policy.__struct_fields__)
Question: Any = msgspec.defstruct(
    "Question",
    _OPTIONS,
    bases=(_Wanted,),
    namespace={"__doc__": "Exactly one of texts, rows (for a model of table columns) and vectors."},
)


def decision_options(question: Any) -> dict[str, Any]:
    pairs = zip(Policy.__struct_fields__, _option_values(question), strict=True)
    return {name: value for name, value in pairs if value is not None}


class Examples(Records):
    """Exactly one of texts, rows and vectors, with a label for each. To forget, labels may be left out."""

    labels: list[Label | list[Label]] | None = None
    relabel: bool = False


class LessonParameters(msgspec.Struct, forbid_unknown_fields=True):
    """What the URL of a lesson may have. Ignoring anything else, such as a user's name, would misplace the lesson."""

    label: str | None = None
    relabel: bool = False


class Result(msgspec.Struct, omit_defaults=True, gc=False):
    id: str | int
    label: str | list[str]
    probability: float
    log_odds: float
    status: Annotated[str, msgspec.Meta(extra_json_schema={"enum": list(STATUSES)})]
    probabilities: dict[str, float] | None = None
    evidence: list[dict[str, Any]] | None = None


class Results(msgspec.Struct):
    results: list[Result]


class Change(msgspec.Struct):
    learned: int
    forgotten: int
    records: int


class Health(msgspec.Struct):
    status: Annotated[Literal["ok", "stale"], msgspec.Meta(description="stale: the file has since become unusable")]
    labels: list[str]
    records: int
    fingerprint: Annotated[str | None, msgspec.Meta(description="The checksum of its file; null until there is one")]


class ErrorReply(msgspec.Struct):
    error: str
