"""What all records have in common."""

from msgspec import Struct


class Value(Struct, frozen=True, omit_defaults=True, gc=False):
    pass


class Keyed(Value, frozen=True, tag_field="record", tag=str.lower):
    """The state holds the latest record for each key."""

    @property
    def key(self) -> str:
        raise NotImplementedError
