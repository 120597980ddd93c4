"""JSON as an input."""

import datetime
import gzip
import json
from decimal import Decimal

import pytest
from sql_support import AWKWARD, ENGINES, ingest, needs_duckdb, task_count, types_of

pytestmark = needs_duckdb

ROWS = [
    {"id": 1, "text": 'é😀 "q" \\ \n\0', "tags": [1, {"k": "a ]} b"}], AWKWARD: True},
    {"text": "", "id": -2, "tags": None, AWKWARD: False},
    {"id": 3, "text": None, "tags": {}, AWKWARD: None},
]


def lines(rows, **options):
    return "".join(json.dumps(row, **options) + "\n" for row in rows)


LAYOUTS = {
    "lines": lines(ROWS),
    "windows": "\ufeff\r\n" + lines(ROWS, ensure_ascii=False).replace("\n", "\r\n\r\n").rstrip(),
    "array": json.dumps(ROWS, separators=(",", ":")),
    "pretty array": json.dumps(ROWS, indent=2),
    "pretty series": lines(ROWS, indent="\t"),
    "trailing commas": json.dumps(ROWS).replace('b"}]', 'b",}, ]')[:-2] + ",},]",
    "one line": "".join(map(json.dumps, ROWS)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_rows(project, layout):
    project.write("a.json", LAYOUTS[layout])
    ingest(project, "a.json")
    nested = ['[1,{"k":"a ]} b"}]', None, "{}"]
    assert project.rows("t") == [{**row, "tags": tags} for row, tags in zip(ROWS, nested)]


def test_types_follow_the_rules_of_text_but_strings_stay_strings(project):
    project.write(
        "a.jsonl",
        '{"n":1,"code":"12","flag":"true","day":"2024-01-31","big":1,"fine":1.10,"mixed":1.10}\n'
        '{"n":2.5,"code":"7","day":"","big":123456789012345678901234567890,'
        '"fine":0.12345678901234567890123,"mixed":"NA"}\n',
    )
    ingest(project, "a.jsonl")
    table = project.read("t")
    assert table.to_pydict() == {
        "n": [1.0, 2.5],
        "code": ["12", "7"],
        "flag": ["true", None],
        "day": [datetime.date(2024, 1, 31), None],
        "big": ["1", "123456789012345678901234567890"],
        "fine": ["1.10", "0.12345678901234567890123"],
        "mixed": ["1.10", "NA"],
    }


@pytest.mark.parametrize("engine", ENGINES)
def test_lines_are_split_and_nothing_comes_from_a_sample(make_project, engine):
    rows = [{"id": i, "fee": i, "pad": "x" * (i % 50)} for i in range(20_000)]
    rows[-2] |= {"fee": 0.5, "late": "here"}
    projects = make_project("many"), make_project("one")
    for project, args in zip(projects, (("--engine", engine, "--workers", 3), ("--workers", 1))):
        project.write("a.ndjson", lines(rows))
        top = {"performance": {"split_size_mb": 0.1}}
        ingest(project, "a.ndjson", *args, top=top, partition_by=["late"])
    assert task_count(projects[0]) > 10
    assert projects[0].digests("t") == projects[1].digests("t")
    found = sorted(projects[0].rows("t"), key=lambda row: row["id"])
    assert found == [{"late": None, **row} for row in rows]


def test_an_array_and_a_record_may_be_longer_than_a_block(project):
    rows = [{"id": i, "text": "é" * (600_000 if i == 7000 else 40)} for i in range(9000)]
    project.write("a.json.gz", gzip.compress(json.dumps(rows, ensure_ascii=False).encode(), 1))
    project.write("empty.json", " [ ]\n")
    ingest(project, "*.json*")
    assert project.rows("t") == rows


def test_schema_rename_naming_pattern_and_on_fail(project):
    project.write("v_04.jsonl", '{"Fee":1.10,"n":"7"}\n{"Fee":"waived","n":-9}\n')
    table = {
        "schema": {"fee_usd": "DECIMAL(9,2)", "n": "INTEGER"},
        "rename": {"Fee": "fee_usd"},
        "naming_pattern": r"v_(?P<month>\d+)",
        "read_options": {"null_values": ["-9"]},
    }
    failure = ingest(project, "v_*", code=115, **table).stderr
    assert 'v_04.jsonl:2: column "fee_usd" is DECIMAL(9,2) but holds "waived"' in failure
    ingest(project, "v_*", type_enforcement={"on_fail": None}, **table)
    assert types_of(project.read("t"))["n"] == "int32"
    assert project.rows("t") == [
        {"fee_usd": Decimal("1.10"), "n": 7, "month": "04"},
        {"fee_usd": None, "n": None, "month": "04"},
    ]


BAD_LINES = [
    b'{"a": 1',
    b'{"a": tru}',
    b'{"a": 01}',
    b'{"a": [1 2]}',
    b'{"a": "\\x"}',
    b'{"a": "\\ud800"}',
    b'{"a": "\xff"}',
    b'{"a": }',
    b'{"a": 1} x',
    b'{"a": 1, "A": 2}',
    b"[1]",
]


def test_bad_lines_are_refused_or_quarantined_with_their_numbers(project):
    good = b'{"a": 5}\n'
    project.write("a.jsonl", good * 3000 + b"".join(line + b"\n" + good for line in BAD_LINES))
    top = {"performance": {"split_size_mb": 0.01}}
    assert "a.jsonl:3001: the JSON breaks off" in ingest(project, "a.*", code=115, top=top).stderr
    ingest(project, "a.*", top=top, read_options={"on_bad_row": "quarantine"})
    assert project.rows("t") == [{"a": 5}] * (3000 + len(BAD_LINES))
    rejects = (project.root / "manifest/t/rejects.jsonl").read_text().splitlines()
    assert [json.loads(line)["line"] for line in rejects] == list(range(3001, 3023, 2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"a":1},\n{"a":2}', "a.json:2: the JSON breaks off"),
        ('[{"a":1}\n{"a":2}]', "a.json:2: expected a comma"),
        ('[{"a":1}]\n[{"a":2}]', "a.json:2: more text follows"),
        ("[1, 2]", "a.json:1: expected a JSON object"),
    ],
)
def test_a_broken_array_is_never_half_read(project, text, message):
    project.write("a.json", text)
    result = ingest(project, "a.json", code=115, read_options={"on_bad_row": "quarantine"})
    assert message in result.stderr
