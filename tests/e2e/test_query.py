"""fairway query and fairway summarize, and builds with DuckDB elsewhere or missing."""

import csv
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import conftest
import every_type
import pyarrow.parquet as pq
import pytest
from conftest import BUILD, wait_until
from sql_support import AWKWARD, configure, ingest, needs_duckdb, query

pytestmark = needs_duckdb

VISITS = "month,year,fee,note\n04,2023,1.5,a|b\n04,2024,,=1+1\n11,2024,4.5,a|b\n"


@pytest.fixture
def visits(project):
    project.write("a.csv", VISITS)
    ingest(project, "a.csv", partition_by=["month", "year"])
    return project


def test_partition_columns_have_their_true_types(visits):
    sql = (
        "SELECT month, year, count(*) n, sum(year) s, list(fee) l FROM t GROUP BY ALL ORDER BY ALL"
    )
    assert query(visits, f"SET threads = 1; {sql}; -- the end; really") == [
        {"month": "04", "year": 2023, "n": 1, "s": 2023, "l": [1.5]},
        {"month": "04", "year": 2024, "n": 1, "s": 2024, "l": [None]},
        {"month": "11", "year": 2024, "n": 1, "s": 2024, "l": [4.5]},
    ]


def test_every_output_format(visits):
    sql = "SELECT month, fee FROM t WHERE year = 2023"
    assert visits.run("query", sql).stdout == "month  fee\n-----  ---\n04     1.5\n"
    assert visits.run("query", "-", "--format", "csv", input=sql).stdout == "month,fee\n04,1.5\n"
    visits.run("query", f"-- a comment\n{sql}", "-o", "out.tsv")
    assert (visits.root / "out.tsv").read_text() == "month\tfee\n04\t1.5\n"
    assert visits.run("query", sql, "--format=jsonl").stdout == '{"month": "04", "fee": 1.5}\n'
    assert 'no format "xlsx"' in visits.run("query", sql, "-o", "out.xlsx", code=2).stderr
    xml = ElementTree.fromstring(visits.run("query", sql, "--format", "xml").stdout)
    assert [field.text for field in xml.iter("field")] == ["04", "1.5"]
    visits.run("query", sql, "-o", "out.parquet")
    assert pq.read_table(visits.root / "out.parquet").to_pylist() == [{"month": "04", "fee": 1.5}]


def test_infinite_dates_are_not_far_off_ones(visits):
    sql = "SELECT 'infinity'::DATE a, '-infinity'::TIMESTAMP b"
    assert query(visits, sql) == [{"a": "infinity", "b": "-infinity"}]


def test_every_type_survives_a_query(project):
    table = every_type.every_type(500)
    table = table.select([n for n in table.column_names if not n.startswith("TIMESTAMPTZ_NS")])
    every_type.ingest(project, table)
    project.run("query", "FROM t", "-o", "out.parquet")
    assert pq.read_table(project.root / "out.parquet").equals(table)


def test_awkward_names_and_values_stay_text(make_project):
    project = make_project(f"k=1 {AWKWARD}")
    values = [AWKWARD, "NULL", "", None, "a/b=%41\\", "__HIVE_DEFAULT_PARTITION__", "a+b é"]
    rows = [{f"{AWKWARD} n": i, f"_{AWKWARD}": value} for i, value in enumerate(values)]
    project.write("a.json", json.dumps(rows))
    project.write("same.sql", "FROM input")
    table = {"name": AWKWARD, "path": "a.json", "partition_by": [f"_{AWKWARD}"]}
    project.config(
        {"performance": {"salting": True}, "tables": [table | {"transformation": "same.sql"}]}
    )
    project.run("run")
    name = '"' + AWKWARD.replace('"', '""') + '"'
    for layer in ("", "processed.", "curated."):
        assert query(project, f"FROM {layer}{name} ORDER BY 1") == rows
    summary = json.loads(project.run("summarize", "--format", "json").stdout)
    assert [(row["table"], row["column"], row["nulls"]) for row in summary] == [
        (AWKWARD, f"{AWKWARD} n", 0),
        (AWKWARD, f"_{AWKWARD}", 1),
    ]


def test_a_failed_query_leaves_no_file_and_nothing_is_downloaded(visits):
    assert '"nope" not found' in visits.run("query", "SELECT nope FROM t", code=2).stderr
    late = "SELECT if(i < 900000, i, error('late')) FROM range(1000000) r(i)"
    assert "late" in visits.run("query", late, "-o", "out.parquet", code=2).stderr
    assert not list(visits.root.glob("*out*"))
    sql = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%known_extensions'"
    assert query(visits, sql) == [{"value": "false"}] * 2


def test_tables_that_cannot_be_read_say_why(project):
    project.write("a.csv", VISITS)
    project.write("empty.csv", "a,b\n")
    tables = [
        {"name": "h", "path": "a.csv", "storage": {"format": "hdf5"}},
        {"name": "later", "path": "a.csv"},
        {"name": "empty", "path": "empty.csv", "partition_by": ["b"]},
    ]
    project.config({"tables": tables})
    project.run("run", "--table", "h", "--table", "empty")
    assert query(project, "SELECT count(b) n FROM empty") == [{"n": 0}]
    assert "stored as HDF5" in project.run("query", "FROM h", code=2).stderr
    assert "stored as HDF5" in project.run("summarize", "--slurm", code=2).stderr
    assert "not been built" in project.run("query", "FROM later", code=1).stderr


def test_limits_follow_the_allocation(visits):
    sql = "SELECT current_setting('threads') t, current_setting('memory_limit') m"
    env = {"SLURM_JOB_ID": 1, "SLURM_CPUS_ON_NODE": 1, "SLURM_MEM_PER_NODE": 1000}
    result = visits.run("query", sql, "--format", "csv", env=env)
    assert result.stdout == "t,m\n1,700.0 MiB\n"


def test_a_killed_query_takes_its_engine_and_its_spill_along(visits):
    sql = "SET memory_limit = '50MB'; SELECT hash(i) h FROM range(10000000000) r(i) ORDER BY h"
    process = visits.start("query", sql, "--workers", 1)
    temp = visits.root / "data" / "temp"
    wait_until(lambda: list(temp.glob(".spill-*/*")))
    child = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().strip()
    os.kill(process.pid, signal.SIGKILL)
    visits.finish(process, code=-signal.SIGKILL)  # The engine holds stderr open while it lives.
    assert child
    assert not list(temp.iterdir())


SUMMARY = [
    ["table", "column", "type", "rows", "nulls", "distinct", "min", "max", "mean"],
    ["t", "fee", "DOUBLE", "3", "1", "2", "1.5", "4.5", "3.0"],
    ["t", "note", "STRING", "3", "0", "2", "'=1+1", "a|b", ""],
    ["t", "month", "STRING", "3", "0", "2", "04", "11", ""],
    ["t", "year", "BIGINT", "3", "0", "2", "2023", "2024", str(6071 / 3)],
]


def test_summarize(visits):
    assert list(csv.reader(visits.run("summarize", "--format", "csv").stdout.split())) == SUMMARY
    assert visits.run("summarize").stdout.splitlines()[2].split() == SUMMARY[1]
    visits.run("summarize", "-o", "s.md")
    markdown = (visits.root / "s.md").read_text().splitlines()
    assert markdown[1] == "|" + " --- |" * 9
    assert markdown[3] == r"| t | note | STRING | 3 | 0 | 2 | =1+1 | a\|b |  |"


@pytest.mark.slurm
def test_summarize_as_a_slurm_job(visits, cluster):
    cluster.enter(visits)
    result = visits.run("summarize", "--slurm", "--format", "csv")
    assert list(csv.reader(result.stdout.split())) == SUMMARY
    assert json.loads(visits.run("status", "--json").stdout)["slurm_job_id"]


def test_an_installed_tree_can_move(visits, tmp_path, monkeypatch):
    command = ["cmake", "--install", BUILD / "sql", "--prefix", tmp_path / "first"]
    subprocess.run(command, check=True, capture_output=True)
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    (moved / "bin").mkdir()
    monkeypatch.setattr(conftest, "PROGRAM", shutil.copy(conftest.PROGRAM, moved / "bin"))
    (row,) = query(visits, "SELECT count(*) n FROM t")
    assert row == {"n": 3}
    needs = subprocess.check_output(["ldd", moved / "libexec/fairway/fairway-sql"], text=True)
    assert f"libduckdb.so => {moved}" in needs
    shutil.rmtree(moved)


def test_a_build_without_duckdb_reads_text_and_names_what_is_missing(
    project, tmp_path, monkeypatch
):
    (tmp_path / "bin").mkdir()
    monkeypatch.setattr(conftest, "PROGRAM", shutil.copy(conftest.PROGRAM, tmp_path / "bin"))
    for name in ("a.csv", "a.json", "a.parquet", "a.sql"):
        project.write(name, VISITS)
    ingest(project, "a.csv")
    assert len(project.rows("t")) == 3
    for table, args, what in [
        ({"path": "a.csv"}, ["query", "FROM t"], "query"),
        ({"path": "a.csv"}, ["summarize"], "summarize"),
        ({"path": "a.json"}, ["run"], "reading JSON"),
        ({"path": "a.parquet"}, ["run"], "reading Parquet"),
        ({"path": "a.csv", "transformation": "a.sql"}, ["run"], "a transformation"),
    ]:
        configure(project, **table)
        assert f"{what} needs DuckDB" in project.run(*args, code=2).stderr


def test_nested_nan_and_infinities_are_valid_json(visits):
    sql = r"""SELECT ['nan', 'inf', '-inf', -1e-30]::DOUBLE[] AS l,
              {'NaN': 'nan'::FLOAT, 's': '\\" NaN', 'b': true} AS s"""
    assert query(visits, sql) == [
        {
            "l": ["NaN", "Infinity", "-Infinity", -1e-30],
            "s": {"NaN": "NaN", "s": r'\\" NaN', "b": True},
        }
    ]


def test_a_plan_is_drawn_on_many_lines(visits):
    drawn = visits.run("query", "EXPLAIN SELECT sum(fee) FROM t").stdout
    assert "AGGREGATE" in drawn
    assert "\\n" not in drawn
    assert len(drawn.splitlines()) > 5
