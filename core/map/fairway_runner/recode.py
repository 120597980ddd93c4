"""Writes the Parquet file on stdin to stdout again, in encodings that DuckDB reads."""

import sys

import pyarrow.parquet as pq


def serve() -> None:
    file = pq.ParquetFile("/dev/stdin", coerce_int96_timestamp_unit="us")
    with pq.ParquetWriter(sys.stdout.buffer, file.schema_arrow) as writer:
        for number in range(file.num_row_groups):
            writer.write_table(file.read_row_group(number))
