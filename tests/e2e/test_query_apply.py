"""The table functions of fairway query that run Python functions."""

import datetime
import json
import signal
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import BUILD, wait_until
from tasks import is_running, udf, words_in

pytestmark = pytest.mark.skipif(
    not (BUILD / "libexec/fairway/fairway-sql").exists(), reason="built without DuckDB"
)


@pytest.fixture
def project(make_project):
    project = make_project("it's a=[1]*")
    project.write("visits.csv", "id,zip,it's\n1,01,5\n2,02,\n3,01,3\n")
    project.config({"tables": [{"name": "visits", "path": "visits.csv", "partition_by": ["zip"]}]})
    project.run("run")
    return project


def rows(project, sql):
    return [tuple(row.values()) for row in json.loads(query(project, sql).stdout)]


def query(project, sql, code=0):
    return project.run("query", sql, "--format=json", code=code)


def test_chunks_of_a_table_with_named_parameters(project):
    udf(project, "def f(df, k, note): return df.assign(id=df.id * k, size=len(df), note=note)")
    sql = """FROM fairway_row_apply('visits', 'work.py:f', rows := 2, parallel := true,
                 service := 'MEDIUM', params := {k: 10, note: '--it''s "so"'})"""
    assert rows(project, sql) == [
        (10, 5, "01", 2, '--it\'s "so"'),
        (30, 3, "01", 2, '--it\'s "so"'),
        (20, None, "02", 1, '--it\'s "so"'),
    ]
    assert not list(project.root.rglob(".spill-*"))


def test_calls_run_on_the_configs_engine(project):
    project.config(json.loads((project.root / "fairway.yaml").read_text()) | {"engine": "mpi"})
    udf(project, "def f(i): return -i")
    assert rows(project, "FROM fairway_index_apply(2, 'work.py:f')") == [(1, -1), (2, -2)]
    assert [event["engine"] for event in project.events() if "engine" in event][-1] == "mpi"


def test_groups_are_ordered_and_join_with_tables(project):
    udf(project, "def f(df): return {'first': df.id[0]}")
    sql = """SELECT id, first FROM visits
             JOIN fairway_group_apply('visits', ['zip'], 'work.py:f', order_by := 'it''s')
             USING (zip) ORDER BY id"""
    assert rows(project, sql) == [(1, 3), (2, 2), (3, 3)]


def test_a_query_or_a_replaced_view_is_an_input(project):
    udf(project, "def f(df): return df")
    sql = """CREATE OR REPLACE VIEW visits AS FROM processed.visits WHERE zip = '02';
             FROM fairway_row_apply('visits', 'work.py:f'),
                  fairway_row_apply('SELECT sum(id) + 9007199254740991 AS n FROM visits',
                                    'work.py:f')"""
    assert rows(project, sql) == [(2, None, "02", 2**53 + 1)]


def test_results_keep_their_types(project):
    row = {
        "zip": "01",
        "big": 2**62 + 1,
        "ratio": 0.1,
        "flag": True,
        "fee": Decimal("1.50"),
        "day": datetime.date(2024, 2, 29),
        "seen": datetime.datetime(2024, 2, 29, 1, 2, 3, 4, tzinfo=datetime.timezone.utc),
        "raw": b"\0\xff",
    }
    udf(project, f"import datetime\nfrom decimal import Decimal\ndef f(i): return {row!r}")
    project.run("query", "FROM fairway_index_apply(1, 'work.py:f')", "-o", "out.parquet")
    table = pq.read_table(project.root / "out.parquet")
    assert table.to_pylist() == [{"index": 1} | row]
    assert table.schema.field("flag").type == pa.bool_()


def test_each_statement_runs_the_function_once(project):
    udf(project, "def f(i):\n  open('calls', 'a').write('x ')\n  return i")
    call = "fairway_index_apply(3000, 'work.py:f', parallel := false)"
    # A sum needs a cast, for which the statement is bound again.
    sql = f"CREATE TABLE t AS FROM {call}; SELECT sum(value) FROM {call} JOIN t USING (value)"
    assert rows(project, sql) == [(3000 * 3001 // 2,)]
    assert len(words_in(project.root / "calls")) == 6000


def test_no_calls_give_no_rows(project):
    udf(project, "def f(df): return df")
    sql = "SELECT count(*) FROM fairway_row_apply('FROM visits WHERE false', 'work.py:f')"
    assert rows(project, sql) == [(0,)]


def test_the_service_level_caps_parallel(project):
    udf(project, "def f(i): return i")
    done = query(
        project, "FROM fairway_index_apply(1, 'work.py:f', parallel := 9, service := 'HIGH')"
    )
    assert "9 at once is cut to 8" in done.stderr


def test_a_failure_shows_the_traceback_and_no_rows(project):
    udf(project, "def f(i):\n  return 1 / (i - 2)")
    done = query(project, "FROM fairway_index_apply(3, 'work.py:f')", code=1)
    assert 'work.py", line 2, in f' in done.stderr
    assert "ZeroDivisionError" in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("index_apply(1, 'work.py:g')", "no function named 'g'"),
        ("index_apply(1, 'work.py:f', service := 'HUGE')", "HUGE"),
        ("index_apply(NULL, 'work.py:f')", "needs --times"),
        ("row_apply('absent', 'work.py:f')", "absent does not exist"),
        ("row_apply(NULL, 'work.py:f')", "a table's name or a query"),
    ],
)
def test_mistakes_are_named(project, call, words):
    udf(project, "def f(i): return i")
    assert words in query(project, f"FROM fairway_{call}", code=2).stderr


def test_the_function_ends_with_the_query(project):
    udf(
        project,
        "import os, time\ndef f(i):\n  open('pid', 'w').write(str(os.getpid()))\n  time.sleep(99)",
    )
    process = project.start("query", "FROM fairway_index_apply(1, 'work.py:f')")
    (pid,) = wait_until(lambda: words_in(project.root / "pid"))
    process.send_signal(signal.SIGINT)
    wait_until(lambda: not is_running(pid))
    project.finish(process, code=-signal.SIGINT)
