"""Parquet as an input."""

import csv
import datetime
import io
import json
import sys
import zipfile
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from every_type import every_type
from sql_support import AWKWARD, ENGINES, ingest, needs_duckdb, task_count, types_of

pytestmark = needs_duckdb


def parquet(table, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(table), out, **options)
    return out.getvalue()


def test_every_type_comes_through_unchanged(project):
    table = every_type(3000)
    project.write("a.parquet", parquet(table))
    ingest(project, "a.parquet")
    assert project.read("t").equals(table)


def test_nanoseconds_nested_and_small_types_keep_their_meaning(project):
    nanos = 1_700_000_000_123_456_789
    columns = {
        "zoned": pa.array([nanos, None], pa.timestamp("ns", "Asia/Tokyo")),
        "plain": pa.array([nanos, 0], pa.timestamp("ns")),
        "u8": pa.array([255, 0], pa.uint8()),
        "i16": pa.array([-32768, None], pa.int16()),
        "u32": pa.array([2**32 - 1, 0], pa.uint32()),
        "small": pa.array([Decimal("-1.5"), None], pa.decimal128(3, 1)),
        AWKWARD: [[{"k": 1}], None],
    }
    project.write(f"raw/k=v/{AWKWARD}.parquet.gzip", parquet(columns))
    ingest(project, "raw")
    table = project.read("t")
    assert table.column_names == list(columns)
    assert str(table["zoned"].type) == "timestamp[ns, tz=UTC]"
    assert table["zoned"].cast("int64").to_pylist() == [nanos, None]
    assert table["plain"].equals(pa.chunked_array([columns["plain"]]))
    for name in ("u8", "i16", "u32", "small"):
        assert table[name].to_pylist() == columns[name].to_pylist()
    assert table[AWKWARD].to_pylist() == ['[{"k":1}]', None]


DAY, NOON = datetime.date(2024, 1, 2), datetime.datetime(2024, 1, 2, 12)
WIDENINGS = {
    "ints": (pa.array([1], "int32"), [2**40], "int64", [1, 2**40]),
    "unsigned": (pa.array([2**64 - 1], "uint64"), [-1], "decimal128(20, 0)", [2**64 - 1, -1]),
    "reals": ([3], [0.5], "double", [3.0, 0.5]),
    "huge": ([2**53 + 1], [0.5], "string", [str(2**53 + 1), "0.5"]),
    "scales": (
        [Decimal("100.5")],
        [Decimal("0.125")],
        "decimal128(6, 3)",
        [Decimal("100.5"), Decimal("0.125")],
    ),
    "days": ([DAY], [NOON], "timestamp[us]", [NOON.replace(hour=0), NOON]),
    "zones": (
        [NOON],
        pa.array([NOON], pa.timestamp("us", "UTC")),
        "string",
        [str(NOON), f"{NOON}Z"],
    ),
    "bytes": (["é"], [b"\xff"], "binary", ["é".encode(), b"\xff"]),
    "nulls": (pa.array([None], "string"), [DAY], "date32[day]", [None, DAY]),
    "digits": (["12"], ["34"], "string", ["12", "34"]),
}


@pytest.mark.parametrize("order", [1, -1])
def test_types_widen_without_loss_in_any_order_and_across_runs(project, order):
    for name, side in zip("ab", (0, 1)[::order]):
        project.write(f"{name}.parquet", parquet({k: row[side] for k, row in WIDENINGS.items()}))
        ingest(project, "*.parquet")
    table = project.read("t")
    assert types_of(table) == {name: row[2] for name, row in WIDENINGS.items()}
    assert table.to_pydict() == {name: row[3][::order] for name, row in WIDENINGS.items()}


def test_one_table_takes_text_json_and_parquet_from_an_archive(project):
    with zipfile.ZipFile(project.root / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", "n,s\n1,01\n")
        archive.writestr("b.parquet", parquet({"n": [Decimal("2.50")], "s": [2]}))
        archive.writestr("c.jsonl", '{"n": 3, "s": "x"}')
    ingest(project, "all.zip")
    assert project.read("t").to_pydict() == {"n": [1, Decimal("2.5"), 3], "s": ["01", "2", "x"]}


def test_schema_rename_naming_pattern_and_on_fail(project):
    columns = {"N": [1, 2**40, -9], "day": ["2024-01-02"] * 3, "s": [b"a", b"b", b"\xff"]}
    project.write("v_04.parquet", parquet(columns | {"m": [-9, 1, 2]}))
    table = {
        "schema": {"count": "INTEGER", "day": "DATE", "s": "STRING", "m": "BIGINT"},
        "rename": {"N": "count"},
        "naming_pattern": r"v_(?P<month>\d+)",
        "read_options": {"null_values": ["-9"]},
    }
    failure = ingest(project, "v_*", code=115, **table).stderr
    assert f'v_04.parquet:2: column "count" is INTEGER but holds "{2**40}"' in failure
    ingest(project, "v_*", type_enforcement={"on_fail": None}, **table)
    assert project.read("t").to_pydict() == {
        "count": [1, None, None],
        "day": [DAY] * 3,
        "s": ["a", "b", None],
        "m": [None, 1, 2],
        "month": ["04"] * 3,
    }


@pytest.mark.parametrize("engine", ENGINES)
def test_a_big_file_is_split_by_row_group(make_project, engine):
    table = pa.table({"id": np.arange(60_000), "x": np.random.default_rng(1).random(60_000)})
    projects = make_project("many"), make_project("one")
    for project, args in zip(projects, (("--engine", engine, "--workers", 3), ("--workers", 1))):
        project.write("a.parquet", parquet(table, row_group_size=7001))
        ingest(project, "a.parquet", *args, top={"performance": {"split_size_mb": 0.08}})
    assert task_count(projects[0]) > 10
    assert projects[0].read("t").equals(table)
    assert projects[0].digests("t") == projects[1].digests("t")
    rules = {"check_range": {"id": {"max": 59_998}}}
    top = {"performance": {"split_size_mb": 0.08}, "validations": rules}
    assert "a.parquet:60000" in ingest(projects[1], "a.parquet", code=115, top=top).stderr


def test_small_files_are_compacted_to_the_target_size(project):
    values = np.random.default_rng(1).random((200, 500))
    for number, row in enumerate(values):
        project.write(f"raw/{number:03}.parquet", parquet({"x": row}))
    ingest(project, "raw", top={"performance": {"target_file_size_mb": 0.25}})
    assert project.read("t")["x"].to_pylist() == values.ravel().tolist()
    sizes = [path.stat().st_size / 2**18 for path in project.files("t")]
    assert len(sizes) > 2
    assert all(0.95 <= size <= 1.05 for size in sizes[:-1])


@pytest.mark.parametrize("name", ["n", "File_Index"])
def test_small_files_that_are_read_together_keep_their_own_names_and_faults(project, name):
    rows = []
    for number in range(40):
        values = pa.array([7] * (number % 4 * 1500), "int32" if number == 20 else "int64")
        content = parquet({name: values}, row_group_size=2500, compression="none")
        project.write(f"raw/{number:02}.parquet", content)
        rows += [{name: 7, "k": f"{number:02}"}] * len(values)
    ingest(project, "raw", naming_pattern=r"(?P<k>\d+)")
    assert project.rows("t") == rows
    project.write("raw/30.parquet", content[:4] + b"\xff" * 20 + content[24:])
    assert "raw/30.parquet: cannot read it" in project.run("run", "--force", code=115).stderr


def test_an_encoding_that_duckdb_lacks_goes_through_pyarrow(project):
    options = {"use_dictionary": False, "use_byte_stream_split": True}
    project.write("a.parquet", parquet({"n": [1, None, 2**40]}, **options))
    project.env["FAIRWAY_PYTHON"] = "false"
    assert "only PyArrow can read" in ingest(project, "a.parquet", code=1).stderr
    project.run("run", env={"FAIRWAY_PYTHON": sys.executable})
    assert project.read("t")["n"].to_pylist() == [1, None, 2**40]


def test_decimals_of_over_38_digits_are_kept_as_text(project):
    text, wide = "-" + "1234567890" * 4 + ".05", pa.decimal256(42, 2)
    nested = pa.struct({"l": pa.list_(wide), "m": pa.map_(pa.string(), wide)})
    columns = {
        "nested": pa.array([{"l": [Decimal(text)], "m": [("k", Decimal(text))]}, None], nested),
        "wide": pa.array([Decimal(text), None], wide),
        "fits": pa.array([10**38 - 1, None], pa.decimal128(38, 0)),
    }
    for name in "abc":
        project.write(f"raw/{name}.parquet", parquet(columns))
    project.env["FAIRWAY_PYTHON"] = "false"
    message = ingest(project, "raw", code=1).stderr
    assert 'column "wide" has decimals of over 38 digits' in message
    assert "FAIRWAY_PYTHON" in message
    project.run("run", env={"FAIRWAY_PYTHON": sys.executable})
    inner = f'{{"l":["{text}"],"m":{{"k":"{text}"}}}}'
    row = {"nested": inner, "wide": text, "fits": 10**38 - 1}
    assert project.rows("t") == [row, dict.fromkeys(row)] * 3


@pytest.mark.parametrize("engine", ENGINES)
def test_a_run_says_once_that_int96_times_are_cut(project, engine):
    columns = {"at": pa.array([1_700_000_000_123_456_789], pa.timestamp("ns"))}
    project.env["FAIRWAY_PYTHON"] = "false"
    project.write("raw/a.parquet", parquet(columns))
    assert "INT96" not in ingest(project, "raw").stderr
    for name in "bcd":
        project.write(f"raw/{name}.parquet", parquet(columns, use_deprecated_int96_timestamps=True))
    message = project.run("run", "--engine", engine, "--workers", 2).stderr
    assert message.count("below the microsecond") == 1


def test_a_damaged_file_is_named(project):
    whole = parquet({"x": list(range(1000))})
    for content in (b"", whole[:-20], whole[:4] + b"\xff" * 40 + whole[44:]):
        project.write("a.parquet", content)
        message = ingest(project, "a.parquet", code=115).stderr
        assert "a.parquet: " in message
        assert "/proc" not in message


def comparable(column):
    if pa.types.is_floating(column.type):
        return list(map(repr, column.cast("float64").to_pylist()))
    return (column.cast("int64") if pa.types.is_timestamp(column.type) else column).to_pylist()


def test_the_formats_own_test_files(project, shared_data):
    paths = sorted((shared_data / "parquet-testing").glob("*.parquet"))
    project.config({"tables": [{"name": path.stem, "path": str(path)} for path in paths]})
    project.run("run", env={"FAIRWAY_PYTHON": sys.executable})
    assert paths
    for path in paths:
        found = project.read(path.stem)
        expected = pq.read_table(path, coerce_int96_timestamp_unit="us")
        assert found.column_names == [name.strip() for name in expected.column_names]
        if path.stem == "int96_from_spark":  # PyArrow overflows on the last value.
            last = 9089380393200000000
            assert comparable(found[0]) == [*comparable(expected[0])[:-1], last]
            continue
        for ours, theirs in zip(found.columns, expected.columns):
            values = comparable(ours)
            if pa.types.is_nested(theirs.type):
                values = [value and json.loads(value) for value in values]
            assert values == comparable(theirs), path.name
        if (listed := path.with_name(f"{path.stem}_expect.csv")).exists():
            rows = [["" if v is None else str(v) for v in r.values()] for r in found.to_pylist()]
            assert rows == list(csv.reader(listed.read_text().splitlines()))[1:], path.name
