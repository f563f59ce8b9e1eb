"""The errors that textnb raises. Each message says what happened, to what, and what to do next."""

import importlib
from types import ModuleType


class TextNBError(ValueError):
    """Anything that the user can put right. The CLI prints it without a traceback."""


class InputError(TextNBError):
    """The data cannot be read or learned from."""


class BadCellError(InputError):
    """A cell that cannot be read. Code that has the whole data set fills in its `place`."""

    place = ""

    def __init__(self, column: str, cell: str, problem: str) -> None:
        super().__init__(column, cell, problem)  # An exception is pickled as these arguments.
        self.column = column
        self.cell = cell
        self.problem = problem

    def __str__(self) -> str:
        fault = f"column {self.column!r} holds numbers, but {self.cell.strip()[:40]!r} {self.problem}"
        return f"{self.place}: {fault}" if self.place else fault


class SettingError(TextNBError):
    """The call itself is wrong, whatever the data."""


class ModelError(TextNBError):
    """A model cannot be opened, or cannot do what was asked."""


class MissingExtraError(TextNBError):
    """An optional package is needed."""


def require(module: str, *, extra: str) -> ModuleType:
    """Import an optional package, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module.partition(".")[0]:
            raise  # Installed but broken: the real error is more useful than our advice.
        raise MissingExtraError(
            f"{error.name} is not installed; add textnb's [{extra}] extra: pip install '.[{extra}]' in its checkout"
        ) from error
