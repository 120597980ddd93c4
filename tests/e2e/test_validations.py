"""Each validation, its counts and places, and its life across incremental runs."""

import json
import random
import re
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest

VISITS = (
    "id,fee,seen,kind,zip\n"
    "1,10.5,2024-01-01,a,06511\n"
    "2,,2024-02-01,b,1234\n"
    "3,99.25,2024-03-01,NA,06511x\n"
    "2,-0.5,,a,\n"
)


def configure(project, validations, **keys):
    table = {"name": "t", "path": "raw/*", "validations": validations}
    project.config({"tables": [table | keys]})


def failure(project, *args):
    return project.run("run", *args, code=115).stderr


def places(text):
    return re.findall(r"^    (\S+):(\d+): column", text, re.MULTILINE)


def lines(text):
    return [int(line) for _, line in places(text)]


def key_files(project):
    return {path.name for path in (project.root / "manifest").rglob("*.keys")}


def test_rules_that_hold_publish_the_table(project):
    project.write("raw/v_CT.csv", VISITS)
    rules = {
        "min_rows": 4,
        "max_rows": 4,
        "check_nulls": ["ID", "kind", "state"],
        "expected_columns": {"columns": ["zip", "id", "fee", "seen", "kind"], "strict": True},
        "check_range": {"fee": {"min": -0.5, "max": 99.25}, "seen": {"max": "2024-03-01"}},
        "check_values": {"id": [1, "2.0", 3, "none"], "kind": ["a", "b", "NA"], "state": ["CT"]},
        "check_pattern": {"id": r"\d", "zip": r"\d+x?"},
        "check_unique": ["fee", "seen", "zip"],
    }
    configure(project, rules, naming_pattern=r"v_(?P<state>..)\.csv", partition_by=["state"])
    project.run("run")
    assert len(project.rows("t")) == 4


@pytest.mark.parametrize(
    ("rules", "message", "expected"),
    [
        ({"min_rows": 5}, "has 4 rows, fewer than 5", []),
        ({"max_rows": 3}, "has 4 rows, more than 3", []),
        ({"expected_columns": ["id", "age"]}, '1 missing column: "age"', []),
        ({"expected_columns": {"columns": ["id"], "strict": True}}, "4 unexpected columns", []),
        ({"check_nulls": ["fee"]}, 'in 1 row, column "fee" is null', [3]),
        ({"check_nulls": ["fees"]}, 'no column "fees"; did you mean "fee"?', []),
        ({"check_range": {"fee": {"min": 0, "max": 50}}}, 'holds "99.25"', [4, 5]),
        ({"check_range": {"id": {"min": 1.5, "max": 2.5}}}, "in 2 rows", [2, 4]),
        ({"check_range": {"id": {"min": 2, "max": 1e300}}}, "in 1 row", [2]),
        ({"check_range": {"seen": {"min": "2024-01-01 00:00:01"}}}, '"2024-01-01"', [2]),
        ({"check_range": {"zip": {"min": 2000}}}, 'holds "06511x"', [3, 4]),
        ({"check_range": {"seen": {"min": 5}}}, 'is DATE, which cannot be compared with "5"', []),
        ({"check_values": {"kind": ["a", "b"]}}, 'holds "NA"', [4]),
        ({"check_values": {"id": [2]}}, "in 2 rows", [2, 4]),
        ({"check_pattern": {"zip": r"\d{5}|1"}}, 'holds "1234"', [3, 4]),
        ({"check_unique": ["id"]}, 'holds "2", as does raw/v.csv:3', [5]),
        ({"check_unique": ["kind"]}, 'holds "a", as does raw/v.csv:2', [5]),
        (
            {"level1": {"check_nulls": ["fee"]}, "level2": {"check_nulls": ["zip"]}},
            "failed 2 validations",
            [3, 5],
        ),
    ],
    ids=lambda value: json.dumps(value)[:50] if isinstance(value, dict) else "",
)
def test_a_broken_rule_publishes_nothing(project, rules, message, expected):
    project.write("raw/v.csv", VISITS)
    configure(project, rules)
    text = failure(project)
    assert message in text
    assert lines(text) == expected
    assert not project.table_dir("t").exists()


@pytest.mark.parametrize(
    ("kind", "values", "bounds", "expected"),
    [
        ("BIGINT", ["9007199254740992", "9007199254740993"], {"max": 9007199254740992}, [3]),
        ("DECIMAL(4,2)", ["0.00", "0.01", "99.99"], {"min": 0.005, "max": 1000}, [2]),
        ("DECIMAL(30,1)", ["-1" + "0" * 25, "0.1"], {"min": 0}, [2]),
        ("FLOAT", ["0.1", "0.11"], {"max": 0.1}, [3]),
        ("DOUBLE", ["1", "NaN"], {"min": 0}, [3]),
        ("TIMESTAMP", ["2024-01-02 00:00:00", "2024-01-02 00:00:01"], {"max": "2024-01-02"}, [3]),
        ("STRING", ["2024-01-02", "2023-12-31"], {"min": "2024-01-01"}, [3]),
    ],
)
def test_ranges_are_exact_in_each_type(project, kind, values, bounds, expected):
    project.write("raw/v.csv", "\n".join(["v", *values, ""]))
    configure(project, {"check_range": {"v": bounds}}, schema={"v": kind})
    assert lines(failure(project)) == expected


def test_unique_compares_values_in_their_final_type(project):
    project.write("raw/a.csv", "v\n" + "".join(f"{n}\n" for n in range(100_000)))
    project.write("raw/b.csv", "v\n0.5\n7.0\n-0.0\n")
    configure(project, {"check_unique": ["v"]}, performance={"split_size_mb": 0.1})
    text = failure(project)
    assert places(text) == [("raw/b.csv", "3"), ("raw/b.csv", "4")]
    assert "as does raw/a.csv:9" in text


def test_a_column_that_a_file_lacks_is_null_there(project):
    project.write("raw/a.csv", "x\n1\n2\n")
    project.write("raw/b.csv", "x,y\n3,4\n")
    configure(project, {"check_nulls": ["y"]})
    assert places(failure(project)) == [("raw/a.csv", "2"), ("raw/a.csv", "3")]


def test_places_name_an_archives_member(project):
    with zipfile.ZipFile(project.write("raw/a.zip", ""), "w") as archive:
        archive.writestr("one.csv", "v\n1\n2\n")
        archive.writestr("two.csv", "v\n3\n4\n1\n")
    configure(project, {"check_unique": ["v"]})
    assert re.search(r"a\.zip.two\.csv.?:4: .* as does raw/a\.zip.one\.csv.?:2", failure(project))


@pytest.mark.parametrize("engine", ["local", "mpi"])
def test_counts_and_places_hold_across_splits(project, engine):
    chance = random.Random(5)
    first, repeats, high = {}, [], []
    for name in ("raw/a.csv", "raw/b.csv"):
        text, line = ["id,n,note\n"], 2
        for _ in range(40_000):
            key, number = f"k{chance.randrange(10**7)}", chance.randrange(20_000)
            note = chance.choice(["x", '"two\nlines"'])
            text.append(f"{key},{number},{note}\n")
            if first.setdefault(key, (name, line)) != (name, line):
                repeats.append((name, str(line)))
            if number > 19_990:
                high.append((name, str(line)))
            line += 1 + note.count("\n")
        project.write(name, "".join(text))
    rules = {"check_range": {"n": {"max": 19_990}}, "check_unique": ["id"]}
    configure(project, rules, performance={"split_size_mb": 0.05})
    text = failure(project, "--engine", engine, "--workers", "3")
    assert f"check_range: in {len(high)} rows" in text
    assert f"check_unique: in {len(repeats)} rows" in text
    assert places(text) == high[:5] + repeats[:5]


def test_a_runaway_pattern_is_an_error_and_not_a_verdict(project):
    project.write("raw/v.csv", "v\n" + "a" * 60 + "b\n")
    configure(project, {"check_pattern": {"v": "(a|aa)+"}})
    assert "simplify the expression" in project.run("run", code=2).stderr


@pytest.fixture
def ingested(project):
    """Two inputs, each a partition, ingested with a unique id."""
    project.write("raw/a.csv", "id\n1\n2\n")
    project.write("raw/b.csv", "id\n3\n4\n")
    keys = {"naming_pattern": r"(?P<part>.)\.csv", "partition_by": ["part"]}
    configure(project, {"check_unique": ["id"], "max_rows": 6}, **keys)
    project.run("run")
    return project


def test_a_new_input_is_checked_against_kept_keys(ingested):
    before, keys = ingested.digests("t"), key_files(ingested)
    ingested.write("raw/c.csv", "id\n5\n2\n")
    assert 'raw/c.csv:3: column "id" holds "2", as does raw/a.csv:3' in failure(ingested)
    assert ingested.digests("t") == before
    ingested.write("raw/c.csv", "id\n5\n66\n")
    ingested.run("run")
    assert len(ingested.rows("t")) == 6
    assert keys < key_files(ingested)  # The old inputs were not read again.
    ingested.write("raw/d.csv", "id\n7\n")
    assert "has 7 rows" in failure(ingested)


def test_keys_of_changed_and_pruned_inputs_no_longer_count(ingested):
    keys = key_files(ingested)
    ingested.write("raw/a.csv", "id\n1\n20\n")
    (ingested.root / "raw/b.csv").unlink()
    ingested.write("raw/c.csv", "id\n2\n3\n")
    ingested.run("run", "--prune")
    assert [row["id"] for row in ingested.rows("t")] == [1, 20, 2, 3]
    assert not keys & key_files(ingested)


def test_lost_key_files_are_made_again(ingested):
    for path in (ingested.root / "manifest").rglob("*.keys"):
        path.unlink()
    ingested.write("raw/c.csv", "id\n4\n")
    assert "as does raw/b.csv:3" in failure(ingested)


def test_a_new_rule_applies_to_unchanged_inputs(ingested):
    keys = {"naming_pattern": r"(?P<part>.)\.csv", "partition_by": ["part"]}
    configure(ingested, {"check_range": {"id": {"min": 2}}}, **keys)
    assert places(failure(ingested)) == [("raw/a.csv", "2")]
    configure(ingested, {"min_rows": 5}, **keys)
    assert "fewer than 5" in failure(ingested)
    configure(ingested, {"check_nulls": ["id"]}, **keys)
    ingested.run("run")
    assert not key_files(ingested)


def test_keys_are_kept_from_staging_on_another_file_system(project):
    scratch = Path(tempfile.mkdtemp(dir="/dev/shm"))
    try:
        project.write("raw/a.csv", "id\n1\n2\n")
        configure(project, {"check_unique": ["id"]}, storage={"temp": str(scratch)})
        project.run("run")
        assert key_files(project)
        project.write("raw/b.csv", "id\n2\n")
        assert "as does raw/a.csv:3" in failure(project)
    finally:
        shutil.rmtree(scratch)
