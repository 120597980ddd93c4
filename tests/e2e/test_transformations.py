"""transformation and preprocess."""

import json
import sys

import h5py
import numpy as np
import pytest
from conftest import wait_until
from sql_support import AWKWARD, ENGINES, configure, ingest, needs_duckdb, query
from tasks import is_running

TOTALS = {
    "total.sql": "CREATE TEMP TABLE rows AS FROM input;\n"
    "SELECT *, sum(n) OVER () AS total FROM rows ORDER BY n;",
    "total.py": "def transform(df):\n    return df.assign(total=df.n.sum())\n",
}


@pytest.fixture
def raw(project):
    project.env["FAIRWAY_PYTHON"] = sys.executable
    project.write("raw/a.csv", "month,n\n04,1\n04,2\n04,4\n11,8\n")
    for name, text in TOTALS.items():
        project.write(name, text)
    return project


def curated(project):
    return project.rows("t", layer="curated")


@needs_duckdb
@pytest.mark.parametrize("script", TOTALS)
@pytest.mark.parametrize(
    ("per", "engine", "totals"),
    [
        (None, "local", [15, 15, 15, 15]),
        pytest.param("partition", "mpi", [7, 7, 7, 8], marks=ENGINES[1].marks),
        ("batch", "local", [3, 3, 4, 8]),
    ],
)
def test_the_script_sees_what_per_says(raw, script, per, engine, totals):
    top = {"performance": {"max_records_per_file": 2}}
    table = {"transformation": script, "per": per, "partition_by": ["month"]}
    ingest(raw, "raw", "--engine", engine, top=top, **table)
    assert curated(raw) == [{**row, "total": total} for row, total in zip(raw.rows("t"), totals)]
    assert list(raw.digests("t", "curated")) == list(raw.digests("t"))
    assert query(raw, "SELECT max(total) m FROM t") == [{"m": max(totals)}]
    assert not list((raw.root / "data/temp").iterdir())


@needs_duckdb
def test_the_result_is_rebuilt_when_an_import_changes(raw):
    raw.write("scale.py", "import rates\ndef transform(df): return df[['n']][:1] * rates.K")
    configure(raw, "raw", transformation="scale.py")
    for source, code, n in [("K = 2", 0, 2), ("K = 1 / 0", 1, 2), ("K = 30", 0, 30)]:
        raw.write("rates.py", source)
        raw.run("run", code=code)
        assert curated(raw) == [{"n": n}]
    assert "running scale.py" not in raw.run("run").stderr


@needs_duckdb
def test_the_result_is_rebuilt_only_when_it_must_be(raw):
    def runs_script():
        return "running total.sql" in raw.run("run").stderr

    ingest(raw, "raw")
    assert raw.table_dir("t", "curated").is_symlink()
    configure(raw, "raw", transformation={"script": "total.sql", "per": "table"})
    kept = raw.files("t")[0].stat().st_mtime_ns
    assert runs_script()
    assert not runs_script()
    raw.write("total.sql", "SELECT sum(n) AS total FROM input")
    assert runs_script()
    assert curated(raw) == [{"total": 15}]
    raw.files("t", "curated")[0].unlink()
    assert runs_script()
    assert raw.files("t")[0].stat().st_mtime_ns == kept
    raw.write("raw/b.csv", "month,n\n12,16\n")
    assert runs_script()
    assert curated(raw) == [{"total": 31}]
    ingest(raw, "raw")
    assert raw.table_dir("t", "curated").is_symlink()
    assert not raw.run("run").stderr.count("removing")


@needs_duckdb
@pytest.mark.parametrize(
    ("script", "text", "message"),
    [
        ("total.sql", "SELECT nope FROM input", 'column "nope" not found'),
        ("total.sql", "SET threads = 1", "must end with a SELECT"),
        ("total.py", "def transform(df):\n    return 1 / 0\n", "line 2, in transform"),
        ("total.py", "def clean(df): ...", "no function named 'transform'"),
    ],
)
def test_a_failed_script_leaves_the_last_result(raw, script, text, message):
    ingest(raw, "raw", transformation="total.sql")
    before = raw.digests("t", "curated")
    raw.write(script, text)
    failure = ingest(raw, "raw", code=1, transformation=script).stderr
    assert f"{script}: " in failure
    assert message in failure
    assert raw.digests("t", "curated") == before


@needs_duckdb
def test_finished_shares_are_not_run_again(raw):
    raw.write(
        "flaky.py",
        "import os\n"
        "def transform(df):\n"
        "    assert df.month[0] == '04' or os.path.exists('mended')\n"
        "    with open('calls', 'a') as log:\n"
        "        print(df.month[0], file=log)\n"
        "    return df.groupby('month').n.sum()\n",
    )
    table = {"transformation": "flaky.py", "per": "partition", "partition_by": ["month"]}
    ingest(raw, "raw", "--workers", 1, code=1, **table)
    raw.write("mended", "")
    raw.run("run")
    assert (raw.root / "calls").read_text().split() == ["04", "11"]
    assert curated(raw) == [{"n": 7, "month": "04"}, {"n": 8, "month": "11"}]


@needs_duckdb
def test_labels_periods_bins_and_durations_keep_their_meaning(raw):
    raw.write(
        "odd.py",
        "import pandas as pd\n"
        "def transform(df):\n"
        "    return df.describe()[:1].assign(\n"
        "        bin=pd.cut([1], [0, 5]), at=pd.Period('2020-01'), long=pd.Timedelta(hours=1)\n"
        "    )\n",
    )
    ingest(raw, "raw", transformation="odd.py")
    assert curated(raw) == [
        {"index": "count", "n": 4, "bin": "(0, 5]", "at": "2020-01", "long": "0 days 01:00:00"}
    ]


@needs_duckdb
def test_the_result_is_sized_and_may_drop_partition_columns(raw):
    raw.write("many.sql", "SELECT hash(n, i) AS h FROM input, range(30000) r(i)")
    top = {"performance": {"target_file_size_mb": 0.25}}
    result = ingest(raw, "raw", top=top, transformation="many.sql", partition_by=["month"])
    assert 'not partitioned by "month"' in result.stderr
    assert raw.read("t", layer="curated").num_rows == 120_000
    sizes = np.array([path.stat().st_size for path in raw.files("t", "curated")]) / 2**18
    assert len(sizes) > 2
    assert all(abs(sizes[:-1] - 1) <= 0.05)


@needs_duckdb
def test_hdf5_takes_python_and_refuses_sql_up_front(raw):
    top = {"storage": {"format": "hdf5"}}
    assert (
        "cannot read HDF5" in ingest(raw, "raw", code=2, top=top, transformation="total.sql").stderr
    )
    assert not (raw.root / "data").exists()
    ingest(raw, "raw", top=top, transformation="total.py")
    with h5py.File(raw.files("t", "curated")[0]) as file:
        assert file["total"][:].tolist() == [15] * 4


def test_mistakes_in_the_keys(raw):
    for table, message in [
        ({"transformation": "gone.sql"}, "cannot read"),
        ({"transformation": "raw/a.csv"}, "a .sql or a .py file"),
        ({"transformation": {"per": "batch"}}, 'needs a "script"'),
        ({"per": "batch"}, "only for a table that has a transformation"),
        ({"preprocess": {"action": "total.py"}}, "chmod +x"),
    ]:
        assert message in ingest(raw, "raw", code=2, **table).stderr


def program(project, body):
    project.write("fix.sh", f'#!/bin/sh\nbasename "$1" >> calls\n{body}\n').chmod(0o755)


def calls(project):
    path = project.root / "calls"
    names = sorted(path.read_text().splitlines())
    path.unlink()
    return names


@pytest.mark.parametrize("engine", ENGINES)
def test_preprocess_runs_once_on_each_input_that_is_read(project, engine):
    odd = f"a_{AWKWARD}$(x).zip"
    project.write(f"raw/{odd}", "n\none\n")
    program(project, 'sed s/one/1/ "$1"')
    table = {"naming_pattern": "(?P<k>[ab])_", "partition_by": ["k"]}
    configure(project, "raw", preprocess={"action": "fix.sh"}, **table)
    project.run("run", "--engine", engine)
    assert calls(project) == [odd]
    project.write("raw/b_.txt", "n\n2\n")
    project.run("run", "--engine", engine)
    assert calls(project) == ["b_.txt"]
    assert project.rows("t") == [{"n": 1, "k": "a"}, {"n": 2, "k": "b"}]
    program(project, 'sed s/one/3/ "$1"')
    project.run("run")
    assert [row["n"] for row in project.rows("t")] == [3, 2]
    assert "BIGINT" in project.run("generate-schema").stdout
    assert not list((project.root / "data/temp").iterdir())
    shown = json.loads(project.run("manifest", "show", "--json").stdout)
    assert "raw/b_.txt" in json.dumps(shown)


def test_a_failed_program_names_its_input_and_finished_ones_are_kept(project):
    project.write("raw/a.csv", "n\n1000000\n")
    project.write("raw/b.csv", "n\nbad\n")
    program(project, 'cat "$1"; if grep -q bad "$1"; then echo sorry >&2; exit 3; fi')
    result = ingest(project, "raw", "--workers", 1, code=1, preprocess={"action": "./fix.sh"})
    assert "sorry" in result.stderr
    assert "raw/b.csv: fix.sh exited with code 3" in result.stderr
    project.write("raw/b.csv", "n\n2\n")
    project.run("run")
    assert calls(project) == ["a.csv", "b.csv", "b.csv"]
    assert project.rows("t") == [{"n": 1000000}, {"n": 2}]


@pytest.mark.parametrize(
    "table",
    [
        {"preprocess": {"action": "./fix.sh"}},
        pytest.param({"transformation": "slow.py"}, marks=needs_duckdb),
    ],
)
def test_a_killed_run_leaves_no_script_running(project, table):
    linger = "sleep 60 & echo $PPID $$ $! > draft; mv draft pids; wait"
    project.write("a.csv", "n\n1\n")
    program(project, linger)
    project.write("slow.py", f"import os\ndef transform(df):\n    os.system({linger!r})\n")
    configure(project, "a.csv", **table)
    run = project.start("run", env={"FAIRWAY_PYTHON": sys.executable})
    wait_until((project.root / "pids").exists)
    pids = [int(word) for word in (project.root / "pids").read_text().split()]
    assert all(map(is_running, pids))
    run.kill()
    run.wait()
    wait_until(lambda: not any(map(is_running, pids)), timeout=10)
