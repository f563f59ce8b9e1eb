"""The base of everything that a model file holds."""

import msgspec


class Value(msgspec.Struct, frozen=True, eq=False, dict=True, tag_field="is"):
    """An immutable record of arrays, JSON values and other records. It is saved and checked by its annotations.

    Each subclass states the `tag` that it is saved under, so its name and its module are free to change. To rename a
    field, keep the saved name with `msgspec.field(name=...)`; a new field needs a default that suits older models.
    What can be derived belongs in a `functools.cached_property`, which is not saved.
    """
