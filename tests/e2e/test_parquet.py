"""DuckDB, PyArrow and Polars read back what the Parquet writer wrote."""

import math

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from every_type import every_type, ingest, with_nulls

ROWS = 1500
CODECS = {"snappy": "SNAPPY", "zstd": "ZSTD", "gzip": "GZIP", "lz4": "LZ4", "none": "UNCOMPRESSED"}


def assert_readers_agree(project, expected):
    paths = [str(path) for path in project.files("t")]
    by_pyarrow = project.read("t")
    assert by_pyarrow.schema == expected.schema
    by_duckdb = duckdb.read_parquet(paths).to_arrow_table()
    by_polars = pl.read_parquet(paths).to_arrow()
    for table in by_pyarrow, by_duckdb, by_polars:
        for name, column in zip(expected.column_names, expected.columns, strict=True):
            # DuckDB has no zoned time in nanoseconds.
            if not (table is by_duckdb and name.startswith("TIMESTAMPTZ_NS")):
                assert table[name].cast(column.type).equals(column), name


def chunks(project):
    """Each column chunk's metadata, with its values."""
    for path in project.files("t"):
        file = pq.ParquetFile(path)
        for group in range(file.num_row_groups):
            for position, values in enumerate(file.read_row_group(group).columns):
                yield file.metadata.row_group(group).column(position), values


@pytest.mark.parametrize("codec", CODECS)
def test_every_type_and_encoding_reads_back(project, codec):
    ingest(project, every_type(ROWS), compression=codec)
    assert_readers_agree(project, every_type(ROWS))
    assert {chunk.compression for chunk, _ in chunks(project)} == {CODECS[codec]}
    used = {(chunk.physical_type, chunk.encodings[-1]) for chunk, _ in chunks(project)}
    for physical in "INT32", "INT64", "FLOAT", "DOUBLE", "BYTE_ARRAY":
        assert {(physical, "PLAIN"), (physical, "RLE_DICTIONARY")} <= used
    assert {("INT32", "DELTA_BINARY_PACKED"), ("INT64", "DELTA_BINARY_PACKED")} <= used


@pytest.mark.parametrize("rows", [1, 33, 257])
def test_small_row_groups_read_back(project, rows):
    table = every_type(ROWS).slice(90, 2 * rows + 1)
    ingest(project, table, max_records_per_file=rows)
    assert_readers_agree(project, table)


def test_chunks_of_many_pages_read_back_where_a_page_is_all_null(project):
    row = np.arange(100_000)
    nulls = (row < 33_000) | (row % 11 == 0)
    columns = {
        "BIGINT rising": row,
        "INTEGER few": (row % 3).astype("i4"),
        "DOUBLE spread": row / 7,
        "BOOLEAN flags": row % 5 == 0,
        "STRING spread": row.astype(str),
    }
    table = pa.table({name: with_nulls(pa.array(v), nulls) for name, v in columns.items()})
    table = table.append_column("BIGINT row", pa.array(row))  # A row of nulls would be a blank.
    ingest(project, table)
    assert_readers_agree(project, table)
    assert next(chunks(project))[0].num_values > 33_000  # A page has at most 32,768 rows.


def test_statistics_bound_every_chunk(project):
    ingest(project, every_type(ROWS), max_records_per_file=600)
    for chunk, values in chunks(project):
        statistics, name = chunk.statistics, chunk.path_in_schema
        assert statistics.null_count == values.null_count, name
        assert statistics.has_min_max == (values.null_count < len(values)), name
        if not statistics.has_min_max:
            continue
        if pa.types.is_timestamp(values.type):
            values = values.cast(pa.int64())
            bounds = statistics.min_raw, statistics.max_raw
        else:
            bounds = statistics.min, statistics.max
        least, greatest = pc.min(values).as_py(), pc.max(values).as_py()
        if chunk.physical_type == "BYTE_ARRAY":
            assert least.startswith(bounds[0]), name
            assert greatest.startswith(bounds[1][:-1]), name
            assert greatest <= bounds[1], name
            assert max(len(statistics.min_raw), len(statistics.max_raw)) <= 64, name
        else:
            assert bounds == (least, greatest), name


@pytest.mark.parametrize("kind", ["FLOAT", "DOUBLE"])
def test_filters_lose_no_nan_zero_or_long_text(project, kind):
    long = "z" * 100
    table = pa.table({"x": [1.0, math.nan, 0.0, 0.0, -0.0, -0.0], "s": [long, *"abcde"]})
    ingest(project, table, types={"x": kind, "s": "STRING"}, max_records_per_file=2)
    paths = [str(path) for path in project.files("t")]
    for condition, count in ("x > 5", 1), ("x = 0", 4), (f"s = '{long}'", 1):
        assert len(duckdb.read_parquet(paths).filter(condition)) == count
        assert len(pl.scan_parquet(paths).filter(pl.sql_expr(condition)).collect()) == count
    assert np.signbit(project.read("t")["x"].to_numpy()[2:]).tolist() == [False, False, True, True]


def test_a_changed_byte_fails_its_checksum(project):
    ingest(project, pa.table({"DOUBLE x": np.arange(1000) / 7}), compression="none")
    [path] = project.files("t")
    content = bytearray(path.read_bytes())
    content[4000] ^= 1
    path.write_bytes(content)
    with pytest.raises(OSError, match="CRC"):
        project.read("t")
