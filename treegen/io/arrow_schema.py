"""The Arrow types that pandas, Polars and PyArrow record in a Parquet file, where Parquet has none to match.

They are an Arrow IPC message, which is a FlatBuffer (format/Message.fbs and format/Schema.fbs of Apache Arrow). PyArrow
is too large to require for these few facts, and nanoarrow refuses the 128-bit integers of Polars.
"""

import base64
import struct
from typing import NamedTuple

#: The positions of fields in the tables Message, Schema and Field.
_MESSAGE_HEADER = 2
_SCHEMA_FIELDS = 1
_FIELD_TYPE_TAG = 2
_FIELD_TYPE = 3
_FIELD_DICTIONARY = 4
#: The same in the table DictionaryEncoding.
_DICTIONARY_IS_ORDERED = 2
#: Tags of the union Type.
_INT = 2
_DURATION = 18
#: By the enum TimeUnit. Its default is the millisecond.
_TICKS_PER_SECOND = (1, 10**3, 10**6, 10**9)
_DEFAULT_UNIT = 1
#: A continuation mark and a length come before the message.
_PREFIX_BYTES = 8


class ArrowType(NamedTuple):
    """What a column is beyond its Parquet type. `ticks_per_second` is 0 unless it holds durations."""

    is_categorical: bool = False
    is_ordered: bool = False
    ticks_per_second: int = 0
    is_int128: bool = False
    is_signed: bool = True


def arrow_types(encoded: bytes) -> list[ArrowType]:
    """The type of each column, from the metadata `ARROW:schema`. Damage raises a `ValueError`."""
    buffer = base64.b64decode(encoded)[_PREFIX_BYTES:]
    try:
        schema = _FlatTable.at(buffer, 0).table(_MESSAGE_HEADER)
        return list(map(_arrow_type, schema.tables(_SCHEMA_FIELDS)))
    except (struct.error, IndexError) as error:
        raise ValueError from error


def _arrow_type(field: "_FlatTable") -> ArrowType:
    if field.offset(_FIELD_DICTIONARY):
        is_ordered = field.table(_FIELD_DICTIONARY).scalar(_DICTIONARY_IS_ORDERED, "<B", 0)
        return ArrowType(is_categorical=True, is_ordered=bool(is_ordered))
    tag = field.scalar(_FIELD_TYPE_TAG, "<B", 0)
    if tag == _DURATION:
        return ArrowType(ticks_per_second=_TICKS_PER_SECOND[field.table(_FIELD_TYPE).scalar(0, "<h", _DEFAULT_UNIT)])
    if tag == _INT:
        integer = field.table(_FIELD_TYPE)
        return ArrowType(is_int128=integer.scalar(0, "<i", 0) == 128, is_signed=bool(integer.scalar(1, "<B", 0)))
    return ArrowType()


class _FlatTable(NamedTuple):
    """A table of a FlatBuffer. It begins with the distance back to a list of the offsets of its fields."""

    buffer: bytes
    start: int

    @classmethod
    def at(cls, buffer: bytes, reference: int) -> "_FlatTable":
        """The table that the relative offset at `reference` points to."""
        return cls(buffer, reference + _read(buffer, "<I", reference))

    def offset(self, field: int) -> int:
        """Where a field lies from the start of the table, or 0 if it is absent."""
        offsets = self.start - _read(self.buffer, "<i", self.start)
        entry = 4 + 2 * field
        return _read(self.buffer, "<H", offsets + entry) if entry < _read(self.buffer, "<H", offsets) else 0

    def scalar(self, field: int, layout: str, default: int) -> int:
        offset = self.offset(field)
        return _read(self.buffer, layout, self.start + offset) if offset else default

    def table(self, field: int) -> "_FlatTable":
        return self.at(self.buffer, self.start + self.offset(field))

    def tables(self, field: int) -> list["_FlatTable"]:
        vector = self.table(field).start
        return [self.at(self.buffer, vector + 4 + 4 * item) for item in range(_read(self.buffer, "<I", vector))]


def _read(buffer: bytes, layout: str, position: int) -> int:
    return int(struct.unpack_from(layout, buffer, position)[0])
