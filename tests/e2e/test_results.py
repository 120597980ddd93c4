"""Results in each format, read back by other people's readers."""

import csv
import io
import json
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet as pq
from tasks import lines, udf, view

TEXTS = ["=1+1", "-1.5", "-a", "@x", 'a,"b"\r\nc', "<b>&amp;]]>", "\x1b[2J\x00\uffff", " é ", ""]


def map_values(project, values, code=0):
    """Runs a function that returns each of these Python expressions."""
    function = udf(project, "def f(x): return eval(x)")
    return project.run("map", "--inputs=-", function, input=lines(*values), code=code)


def printed(project, name, code=0):
    project.run("results", f"--format={name}", "--output=out", code=code)
    return (project.root / "out").read_bytes().decode()


def csv_values(text):
    return [row["value"] for row in csv.DictReader(io.StringIO(text, newline=""))]


def test_text_stays_text_in_every_format(project):
    map_values(project, map(ascii, TEXTS))
    assert [row["value"] for row in json.loads(printed(project, "json"))] == TEXTS
    assert csv_values(printed(project, "raw-csv")) == TEXTS
    assert csv_values(printed(project, "csv")) == ["'=1+1", "-1.5", "'-a", "'@x", *TEXTS[4:]]
    fields = ElementTree.fromstring(printed(project, "xml")).findall("row/field[@name='value']")
    assert [field.text or "" for field in fields] == [
        *TEXTS[:6],
        "\ufffd[2J\ufffd\ufffd",
        *TEXTS[7:],
    ]
    table = printed(project, "table")
    assert "\x1b" not in table
    assert len(table.splitlines()) == 2 + len(TEXTS)
    project.run("results", "--output=out.parquet")
    assert pq.read_table(project.root / "out.parquet")["value"].to_pylist() == TEXTS


def test_columns_get_a_type_that_holds_every_value(project):
    map_values(
        project,
        [
            "dict(n=1, x=1, wide=2**60, mixed=1, input=None)",
            "1 / 0",
            "dict(x=float('nan'), wide=0.5, mixed='1', input=True, late=[1, {'a': None}])",
        ],
        code=1,
    )
    rows = json.loads(printed(project, "json", code=1))
    assert list(rows[0]) == ["task", "_input", "n", "x", "wide", "mixed", "input", "late", "error"]
    assert [list(row.values())[2:] for row in rows] == [
        [1, 1.0, 2**60, 1, None, None, None],
        [*[None] * 6, "ZeroDivisionError: division by zero"],
        [None, "NaN", 0.5, "1", True, [1, {"a": None}], None],
    ]
    project.run("results", "--output=out.parquet", code=1)
    types = pq.read_schema(project.root / "out.parquet").types[2:7]
    assert types == [pa.int64(), pa.float64(), pa.string(), pa.string(), pa.bool_()]


def test_a_value_that_is_not_data_fails_its_task(project):
    assert "cannot hold a generator" in map_values(project, ["(c for c in x)"], code=1).stderr


def test_a_commands_output_is_its_value(project):
    project.run("map", "--inputs=-", "--", "printf", input=lines(r"a\n", r"b\nc\n"))
    assert [row["value"] for row in view(project, "values")] == ["a", "b\nc"]
    project.run("map", "--inputs=-", "-o", "out.parquet", "--", "printf", input=lines(r"\377", "a"))
    assert pq.read_table(project.root / "out.parquet")["value"].to_pylist() == [b"\xff", b"a"]


def test_times(project):
    function = udf(
        project,
        """
        import time
        def f(x):
            end = time.process_time() + 0.1
            while x == "spin" and time.process_time() < end:
                pass
            time.sleep(0.1 * (x == "sleep"))
        """,
    )
    project.run("map", "--inputs=-", "--max-workers=1", function, input=lines("spin", "sleep"))
    spin, sleep = view(project, "tasks")
    assert min(spin["seconds"], sleep["seconds"], spin["cpu_seconds"]) >= 0.099
    assert sleep["cpu_seconds"] < 0.05
    [summary] = view(project, "summary")
    assert (summary["tasks"], summary["succeeded"], summary["failed"]) == (2, 2, 0)
    assert summary["wall_seconds"] > 0.199 > summary["cpu_seconds"] >= 0.099


def test_runs_without_results(project):
    project.run("map", "--inputs=-", "--discard", "--", "echo", input="1\n")
    assert "were not kept" in project.run("results", code=1).stderr
    project.run("init")
    project.run("run")
    assert 'of the kind "ingest"' in project.run("results", code=2).stderr
