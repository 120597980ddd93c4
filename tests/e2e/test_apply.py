"""fairway apply, on tables that fairway ingested and on Parquet files."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from every_type import every_type, ingest
from tasks import both_engines, udf, view

VISITS = "id,zip,n,note\n1,01,5,a\n2,02,,b\n3,01,3,\n4,,7,d\n5,01,4,e\n"


def ingest_visits(project):
    project.write("visits.csv", VISITS)
    project.config({"tables": [{"name": "visits", "path": "visits.csv", "partition_by": ["zip"]}]})
    project.run("run")


def applied(project, *args, **options):
    return json.loads(project.run("apply", *args, "--format=json", **options).stdout)


@both_engines
def test_rows_come_in_chunks_across_files(project, engine):
    ingest_visits(project)
    function = udf(project, "def f(df, k): return df.assign(n=df.n * k, size=len(df))")
    rows = applied(project, "rows", "--rows=2", engine, function, "--param=k=10")
    assert [list(row.values()) for row in rows] == [
        [1, 50, "a", "01", 2],
        [3, 30, None, "01", 2],
        [5, 40, "e", "01", 2],
        [2, None, "b", "02", 2],
        [4, 70, "d", None, 1],
    ]


@both_engines
def test_groups_are_whole_ordered_and_labelled(project, engine):
    ingest_visits(project)
    function = udf(project, "def f(df): return {'ids': df.id.tolist(), 'type': str(df.n.dtype)}")
    assert applied(project, "groups", "--by=ZIP", "--order-by=n", engine, function) == [
        {"zip": "01", "ids": [3, 5, 1], "type": "Int64"},
        {"zip": "02", "ids": [2], "type": "Int64"},
        {"zip": None, "ids": [4], "type": "Int64"},
    ]
    assert not list(project.root.rglob(".apply-*"))


@both_engines
def test_index_table_and_once(project, engine):
    ingest_visits(project)
    function = udf(
        project, "def f(x=0): return x.groupby('zip').n.sum() if type(x) is not int else 'once'"
    )
    assert applied(project, "table", engine, function) == [{"01": 12, "02": 0}]
    assert applied(project, "once", engine, function) == [{"value": "once"}]
    function = udf(project, "def f(i): return i * i")
    assert project.run("apply", "index", "--times=2", engine, function).stdout.split() == [
        *("index", "value", "-----", "-----", "1", "1", "2", "4")
    ]


def test_frames_from_groups_are_joined_and_a_retry_gets_unchanged_rows(project):
    ingest_visits(project)
    function = udf(
        project,
        """
        from decimal import Decimal
        seen = set()
        def f(df):
            df.loc[0, "id"] += 100
            if df.id[0] not in seen:
                raise KeyError(seen.add(df.id[0]))
            return df[["id"]].agg(["max"]).assign(cost=Decimal(1) / 2 ** len(df))
        """,
    )
    done = project.run("apply", "groups", "--by=zip", "--format=csv", function)
    assert done.stdout.split() == [
        *("zip,index,id,cost", "01,max,101,0.125", "02,max,102,0.500", ",max,104,0.500")
    ]


@pytest.mark.parametrize("stored_as", ["parquet", "hdf5"])
def test_every_type_reaches_the_function_and_comes_back(project, stored_as):
    table = every_type(300)
    few = [name for name in table.column_names if name.endswith(" few")]
    keys = {f"{name} key": table[name][:1].take(np.zeros(300, int)) for name in few}
    table = pa.table({name: table[name] for name in few} | keys)
    ingest(project, table, format=stored_as, options={"partition_by": list(keys)[2:]})
    function = udf(project, "def f(df): return df")
    project.run("apply", "rows", "--rows=200", function, "--output=out.parquet")
    result = pq.read_table(project.root / "out.parquet")
    for name in table.column_names:
        if table[name].null_count < len(table):
            assert result[name].cast(table[name].type).equals(table[name]), name
            assert pa.types.is_string(result[name].type) == name.startswith("STRING"), name


def test_many_groups_of_several_keys(project):
    random = np.random.default_rng(1)
    count = 600_000
    a = pa.array(random.choice([0.0, -0.0, np.nan, 1.5], count), mask=random.random(count) < 0.1)
    table = pa.table({"a": a, "b": random.integers(0, 300, count), "row": np.arange(count)})
    pq.write_table(table, project.root / "t.parquet", row_group_size=100_000)
    function = udf(
        project,
        "def f(df): return dict(sum=df.row.sum(), ordered=df.row.is_monotonic_increasing)",
    )
    rows = applied(project, "groups", "--table=t.parquet", "--by=b", "--by=a", function)
    sums = table.to_pandas().groupby(["b", "a"], dropna=False).row.sum()
    assert [(row["b"], row["sum"]) for row in rows] == [(b, n) for (b, _), n in sums.items()]
    assert [row["a"] for row in rows[:3]] == [0, 1.5, None]
    assert all(row["ordered"] for row in rows)


@pytest.mark.slow
def test_groups_larger_in_sum_than_a_process_holds(project):
    """11 GB of rows are split and merged on disk, and kept there for a retry."""
    rows, pieces = 250_000, 340
    text = pa.repeat("x" * 100, rows)
    schema = pa.schema({"key": pa.int64(), "row": pa.int64(), "text": pa.string()})
    path = project.root / "t.parquet"
    with pq.ParquetWriter(path, schema, use_dictionary=False, compression="zstd") as writer:
        for piece in range(pieces):
            row = np.arange(piece * rows, (piece + 1) * rows)
            writer.write_table(pa.table([row % 500, row, text], schema))
    source = """
        import resource
        def f(df):
            assert df.key[0] != %d and df.row.is_monotonic_increasing
            return dict(rows=len(df), peak=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    """
    options = ("--table=t.parquet", "--by=key", udf(project, source % 7))
    found = applied(project, "groups", *options, code=1, timeout=900)
    assert list(project.root.rglob(".apply-*/merge-0"))
    assert max(row["peak"] for row in found) < 2 << 20
    udf(project, source % -1)
    found = json.loads(project.run("retry", "--format=json").stdout)
    assert [(row["key"], row["rows"]) for row in found] == [(k, 170_000) for k in range(500)]
    assert not list(project.root.rglob(".apply-*"))


def test_a_failed_group_is_named_and_retried_unless_the_table_changed(project):
    ingest_visits(project)
    function = udf(project, "import os\ndef f(df): return 1 if len(df) == 1 else os.abort()")
    done = project.run("apply", "groups", "--by=zip", "--max-retry=1", function, "-o=o.csv", code=1)
    assert 'task 1 ("zip=01"): Python was killed by signal 6' in done.stderr
    assert (project.root / "o.csv").read_text() == "zip,value\n02,1\n,1\n"
    udf(project, "def f(df): return len(df)")
    assert project.run("retry", "--format=csv").stdout == "zip,value\n01,3\n02,1\n,1\n"
    run = view(project, "summary")[0]["run"]
    project.write("visits.csv", VISITS + "6,01,1,f\n")
    project.run("run")
    assert "has changed since the run began" in project.run("retry", run, code=2).stderr


def test_a_time_limit_holds_in_every_attempt(project):
    function = udf(project, "import time\ndef f(): time.sleep(100)")
    done = project.run("apply", "once", function, "--timeout=0.05", "--max-retry=1", code=1)
    assert "timed out after 0.05 s" in done.stderr


def test_figures_come_back_as_png_files(project):
    function = udf(
        project,
        """
        import matplotlib.pyplot as plt
        def f(i):
            for _ in range(i):
                plt.figure(figsize=(1, 1)).text(0, 0, i)
        """,
    )
    done = project.run("apply", "index", "--times=2", "--parallel=0", "--figures=plots", function)
    assert "3 figures in" in done.stderr
    figures = view(project, "figures")
    assert [figure["input"] for figure in figures] == ["index 1", "index 2", "index 2"]
    paths = sorted((project.root / "plots").iterdir())
    assert [figure["path"] for figure in figures] == list(map(str, paths))
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in paths)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["chunks"], "expected rows, groups"),
        (["groups"], "needs --by"),
        (["once", "--rows=3"], "takes no --rows"),
        (["groups", "--by=town"], "no column 'town'"),
        (["table", "--table=visit"], "no table named"),
        (["table", "--table=./visits.csv"], "apply reads Parquet files"),
        (["once", "--parallel=many"], "expected true, false or a number"),
        (["once", "--service=TOP"], "the levels are LOW, MEDIUM, HIGH"),
    ],
)
def test_mistakes(project, args, message):
    ingest_visits(project)
    assert message in project.run("apply", *args, udf(project, "f = print"), code=2).stderr


def test_keys_and_indexes_survive_results_of_the_same_name(project):
    pq.write_table(pa.table({"value": list("abcde"), "n": [7] * 5}), project.root / "t.parquet")
    source = """
        import numpy as np, pandas as pd
        def f(df):
            return dict(
                a=len(df),
                b=df.count(),
                c=df.groupby("n").n.count(),
                d=pd.Series([1, 2], ["x", "x"], name="n"),
                e={"value": "e", "n": np.array(["2020-01-02"], "M8[ns]")},
            )[df.value[0]]
    """
    rows = applied(project, "groups", "--table=t.parquet", "--by=value", udf(project, source))
    assert [{k: str(v) for k, v in row.items() if v is not None} for row in rows] == [
        {"_value": "a", "value": "1"},
        {"_value": "b", "value": "1", "n": "1"},
        {"value": "c", "_n": "7", "n": "1"},
        {"value": "d", "index": "x", "n": "1"},
        {"value": "d", "index": "x", "n": "2"},
        {"value": "e", "n": "['2020-01-02T00:00:00.000000000']"},
    ]
