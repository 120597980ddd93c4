"""Writes the Parquet file on stdin to stdout again, in a form that DuckDB reads without loss."""

import sys

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types

MOST_DIGITS = 38


def readable(field: pa.Field) -> pa.Field:
    """The field, with text in place of the decimals in it that DuckDB would round."""
    kind = field.type
    if types.is_decimal(kind) and kind.precision > MOST_DIGITS:
        kind = pa.string()
    elif types.is_struct(kind):
        kind = pa.struct([readable(member) for member in kind])
    elif types.is_map(kind):
        kind = pa.map_(readable(kind.key_field), readable(kind.item_field))
    elif types.is_nested(kind) and (item := readable(kind.value_field)) != kind.value_field:
        kind = pa.large_list(item)
    return field.with_type(kind)


def serve() -> None:
    file = pq.ParquetFile("/dev/stdin", coerce_int96_timestamp_unit="us")
    schema = pa.schema([readable(field) for field in file.schema_arrow])
    with pq.ParquetWriter(sys.stdout.buffer, schema) as writer:
        for number in range(file.num_row_groups):
            writer.write_table(file.read_row_group(number).cast(schema))
