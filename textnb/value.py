"""The base of everything that a model file holds."""

import msgspec


class Value(msgspec.Struct, frozen=True, eq=False, dict=True, tag=True, tag_field="is"):
    """An immutable record of arrays, JSON values and other records.

    It is saved and checked by its field annotations, so its class and field names are part of the model format.
    What can be derived belongs in a `functools.cached_property`, which is not saved.
    """
