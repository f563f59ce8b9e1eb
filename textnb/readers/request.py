"""What the caller asked of the readers."""

import codecs
from collections.abc import Sequence

import msgspec

from textnb.data.records import Columns
from textnb.errors import SettingError
from textnb.readers.format_names import FORMATS

ALL = ("all",)
DELIMITERS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True):
    """The arguments of `read`, checked."""

    text: tuple[str, ...] = ()
    label: tuple[str, ...] = ()
    id: str | None = None
    group: str | None = None
    time: str | None = None
    features: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    input_format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    labels: str = "required"
    multi_label: bool | None = None  # None: as the data shows
    remembered: Columns | None = None
    needs_text: bool = True
    given_label: str | None = None  # from LABEL=PATH or a folder's name
    infers_label: bool = True  # False: only a column that is named as the label is one
    day_first: bool | None = None  # the order in dates such as 01/02/2024, if the whole column had to be searched

    def __post_init__(self) -> None:
        if self.labels not in ("required", "optional", "ignored"):
            raise SettingError(f'labels must be "required", "optional" or "ignored", not {self.labels!r}')

    @property
    def reads_labels(self) -> bool:
        """Whether labels are to be looked for inside the input."""
        return self.labels != "ignored" and self.given_label is None

    @property
    def needs_labels(self) -> bool:
        return self.reads_labels and self.labels == "required"

    @property
    def expected_names(self) -> list[str]:
        """The column names that the caller or the model has mentioned."""
        known = self.remembered or Columns()
        lists = [*self.text, *self.label, *self.features, *self.keep, *known.text, *known.features]
        mentioned = [name for names in lists if names != "all" for name in names.split(",")]
        single = (self.id, self.group, self.time, known.label, known.id, *known.label_columns)
        return [name for name in (*mentioned, *single) if name]

    def but(self, **changes: object) -> "ReadOptions":
        return msgspec.structs.replace(self, **changes)


def names(given: str | Sequence[str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given or ()))


def checked_format(name: str | None) -> str | None:
    if name is not None and name.lower() not in FORMATS:
        raise SettingError(f"--input-format {name} is not known; choose from {', '.join(FORMATS)}")
    return name and name.lower()


def checked_encoding(name: str | None) -> str | None:
    if name is None:
        return None
    try:
        "".encode(name)  # Unlike a look-up, this refuses codecs such as base64.
    except (LookupError, ValueError):
        raise SettingError(f"--encoding {name} is not known; try utf-8, cp1252 or utf-16") from None
    known = codecs.lookup(name).name.removesuffix("-sig")
    return "utf-8" if known == "ascii" else known


def checked_delimiter(given: str | None) -> str | None:
    if given is None:
        return None
    delimiter = DELIMITERS.get(given.lower(), given)
    if len(delimiter) != 1 or delimiter in '"\r\n\0\x1b' or "\ud800" <= delimiter <= "\udfff":
        raise SettingError(f"--delimiter {given!r} is not usable; give one character, or the word tab")
    return delimiter
