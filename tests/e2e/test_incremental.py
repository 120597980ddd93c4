"""Runs on a table that exists: what is read, what is kept, and that the result is a fresh run's."""

import json
import os
import random
import shutil
import subprocess
from datetime import date

import h5py
import pytest
from visits import configure, identities, ids, inputs_read, leftovers, manifest, put, start


def rewritten(project, before):
    """The partitions whose files are not those of `before`."""
    after = identities(project)
    return {path.split("/")[0] for path in {*before, *after} if before.get(path) != after.get(path)}


def rejects(project):
    path = project.root / "manifest/visits/rejects.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def test_nothing_new_rewrites_nothing(project):
    start(project)
    record = project.root / "manifest/visits/current"
    before = identities(project), record.stat().st_mtime_ns
    assert "up to date" in project.run("run").stderr
    assert (identities(project), record.stat().st_mtime_ns) == before
    assert inputs_read(project) == 0


@pytest.mark.parametrize(
    ("name", "lines", "partitions", "read", "expected"),
    [
        ("d", ["6,VT"], {"state=VT"}, 1, [1, 2, 3, 4, 5, 6]),
        ("d", ["6,NY"], {"state=NY"}, 2, [1, 2, 3, 4, 5, 6]),
        ("d", [], set(), 1, [1, 2, 3, 4, 5]),
        ("c", ["7,VT"], {"state=TX", "state=VT"}, 1, [1, 2, 3, 4, 7]),
        ("b", ["8,RI"], {"state=CT", "state=RI"}, 2, [1, 2, 5, 8]),
    ],
)
def test_only_affected_partitions_are_rebuilt(project, name, lines, partitions, read, expected):
    start(project)
    before = identities(project)
    put(project, name, *lines)
    project.run("run")
    assert (rewritten(project, before), inputs_read(project)) == (partitions, read)
    assert ids(project) == expected
    assert "up to date" in project.run("run").stderr


@pytest.mark.parametrize(("mode", "engine"), [("overwrite", "local"), ("append", "mpi")])
def test_hdf5_tables_are_updated_on_either_engine(project, mode, engine):
    start(project, {"storage": {"format": "hdf5"}}, write_mode=mode)
    before = identities(project)
    put(project, "d", "6,NY")
    project.run("run", "--engine", engine, "--workers", 2)
    assert rewritten(project, before) == {"state=NY"}
    found = []
    for path in project.files("visits"):
        with h5py.File(path) as file:
            found += file["id"][:].tolist()
    assert found == [1, 3, 2, 6, 4, 5]


def test_a_rewrite_that_keeps_size_and_time_is_noticed(project):
    start(project)
    was = (project.root / "raw/c.csv").stat()
    os.utime(put(project, "c", "9,TX"), ns=(was.st_atime_ns, was.st_mtime_ns))
    project.run("run")
    assert ids(project) == [1, 2, 3, 4, 9]


def test_types_widen_with_an_input_and_narrow_when_it_goes(project):
    start(project)
    wide = put(project, "d", "007,VT")
    project.run("run")
    assert ids(project) == ["007", "1", "2", "3", "4", "5"]
    wide.unlink()
    project.run("run", "--prune")
    assert ids(project) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("mode", ["overwrite", "append"])
@pytest.mark.parametrize(
    "harm", [os.unlink, lambda path: path.write_bytes(path.read_bytes()[::-1])]
)
def test_a_missing_or_changed_output_is_rebuilt(project, mode, harm):
    start(project, write_mode=mode)
    before, digests = identities(project), project.digests("visits")
    harm(project.table_dir("visits") / "state=NY/part-00000.parquet")
    assert "state=NY/part-00000.parquet" in project.run("run").stderr
    assert (rewritten(project, before), project.digests("visits")) == ({"state=NY"}, digests)


def test_force_rebuilds_the_same_bytes(project):
    start(project)
    before, digests = identities(project), project.digests("visits")
    project.run("run", "--force")
    assert (len(rewritten(project, before)), project.digests("visits")) == (4, digests)


def test_a_vanished_input_stops_the_run_until_pruned(project):
    start(project)
    before = identities(project)
    (project.root / "raw/b.csv").unlink()
    for flags in ([], ["--force"]):
        message = project.run("run", *flags, code=1).stderr
        assert "raw/b.csv" in message
        assert "--prune" in message
    assert identities(project) == before
    project.run("run", "--prune")
    assert (ids(project), rewritten(project, before)) == ([1, 2, 5], {"state=CT", "state=RI"})


def test_a_link_to_a_purged_input_stops_the_run_and_is_explained(project):
    start(project)
    (project.root / "raw/d.csv").symlink_to(project.root / "purged.csv")
    assert "remove the link" in project.run("run", "--prune", code=1).stderr


def test_prune_never_empties_a_table(project):
    start(project)
    shutil.rmtree(project.root / "raw")
    project.run("run", code=1)
    project.run("run", "--prune", code=2)
    assert ids(project) == [1, 2, 3, 4, 5]


def test_an_input_that_the_config_leaves_out_needs_no_prune(project):
    start(project)
    configure(project, path="[ab].csv")
    project.run("run")
    assert ids(project) == [1, 2, 3, 4]


def test_validations_cover_inputs_that_are_not_read_again(project):
    start(project, validations={"check_unique": ["id"], "max_rows": 6})
    put(project, "d", "1,VT")
    assert "raw/a.csv" in project.run("run", code=115).stderr
    put(project, "d", "6,VT", "7,VT")
    assert "max_rows" in project.run("run", code=115).stderr
    put(project, "d", "6,VT")
    project.run("run")
    assert inputs_read(project) == 1


@pytest.mark.parametrize("rule", [{"min_rows": 6}, {"check_range": {"id": {"max": 4}}}])
def test_a_new_validation_judges_the_table_that_stands(project, rule):
    start(project)
    before = identities(project)
    configure(project, validations=rule)
    project.run("run", code=115)
    configure(project, validations={"check_nulls": ["id"]})
    project.run("run")
    assert identities(project) == before


def test_rejects_and_their_limit_span_runs(project):
    def quarantine(limit):
        configure(project, read_options={"on_bad_row": "quarantine", "max_bad_rows": limit})

    quarantine(2)
    put(project, "b", "1,CT", "bad,b,b")
    project.run("run")
    put(project, "a", "2,NY", "bad,a,a")
    assert "2 rows quarantined" in project.run("run").stderr
    assert [reject["row"] for reject in rejects(project)] == ["bad,a,a", "bad,b,b"]
    put(project, "c", "3,TX", "bad,c,c")
    assert "max_bad_rows" in project.run("run", code=115).stderr
    assert len(rejects(project)) == 2
    quarantine(3)
    project.run("run")
    saved = rejects(project)
    assert (len(saved), inputs_read(project)) == (3, 1)
    (project.root / "manifest/visits/rejects.jsonl").unlink()
    project.run("run")
    assert rejects(project) == saved
    for name in "abc":
        put(project, name, "1,CT")
    project.run("run")
    assert rejects(project) == []


def test_append_only_adds_files_and_keeps_vanished_rows(project):
    start(project, write_mode="append")
    before = identities(project)
    shutil.rmtree(project.root / "raw")
    assert "up to date" in project.run("run").stderr
    put(project, "d", "6,CT")
    project.run("run")
    project.run("run")
    assert ids(project) == [1, 2, 3, 4, 5, 6]
    after = identities(project)
    assert after.pop("state=CT/part-00001.parquet")
    assert after == before


def test_append_knows_touched_and_moved_files_by_their_content(project):
    start(project, write_mode="append")
    (project.root / "raw/a.csv").unlink()
    for path in [*project.files("visits"), project.root / "raw/b.csv"]:
        os.utime(path, (1e9, 1e9))
    before = identities(project)
    project.run("run")
    (project.root / "raw").rename(project.root / "archive")
    configure(project, write_mode="append", root="archive")
    project.run("run")
    assert (identities(project), inputs_read(project)) == (before, 0)
    assert "up to date" in project.run("run").stderr


def test_append_knows_renamed_and_compressed_inputs(project):
    start(project, write_mode="append", path="*")
    before = identities(project)
    (project.root / "raw/a.csv").rename(project.root / "raw/z_done.csv")
    subprocess.run(["gzip", project.root / "raw/b.csv"], check=True)
    assert "visits: 5 rows" in project.run("run", "--dry-run").stdout
    assert "2 inputs moved" in project.run("run").stderr
    assert (identities(project), inputs_read(project)) == (before, 0)
    project.run("run", "--force")
    assert ids(project) == [1, 2, 3, 4, 5]


def test_append_knows_inputs_that_moved_before_the_table_appended(project):
    start(project, path="**/*.csv")
    raw = project.root / "raw"
    (raw / "a.csv").rename(raw / "z_done.csv")
    copy = project.write("raw/old/b.csv", (raw / "b.csv").read_bytes())
    os.utime(copy, (1e9, 1e9))
    (raw / "b.csv").unlink()
    assert "write_mode: append" in project.run("run", code=1).stderr
    configure(project, write_mode="append", path="**/*.csv")
    assert "raw/old/b.csv may be a copy of raw/b.csv" in project.run("run", code=1).stderr
    copy.unlink()
    assert "1 input moved" in project.run("run").stderr
    assert ids(project) == [1, 2, 3, 4, 5]


def test_append_knows_each_of_several_equal_inputs_that_moved(project):
    configure(project, write_mode="append", path="**/*.csv")
    for site in "abc":
        os.utime(put(project, f"new/{site}/day", "1,CT"), (1e9, 1e9))
    project.run("run")
    (project.root / "raw/new").rename(project.root / "raw/done")
    project.run("run")
    assert ids(project) == [1, 1, 1]


def test_append_stops_for_what_may_be_a_compressed_copy(project):
    start(project, write_mode="append", path="*")
    subprocess.run(["gzip", project.root / "raw/b.csv"], check=True)
    os.utime(project.root / "raw/b.csv.gz", (1e9, 1e9))
    assert "raw/b.csv.gz may be a copy of raw/b.csv" in project.run("run", code=1).stderr
    project.run("run", "--prune")
    assert ids(project) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("differs_in", ["time", "columns"])
def test_append_adds_another_input_with_the_same_content(project, differs_in):
    keys = {"naming_pattern": r"(?P<day>\w)\.csv"} if differs_in == "columns" else {}
    start(project, write_mode="append", **keys)
    (project.root / "raw/c.csv").rename(project.root / "raw/d.csv")
    if differs_in == "time":
        os.utime(project.root / "raw/d.csv", (1e9, 1e9))
    project.run("run")
    assert ids(project) == [1, 2, 3, 4, 5, 5]


@pytest.mark.parametrize("keys", [{}, {"schema": {"fee": "DOUBLE", "day": "DATE"}}])
def test_append_takes_new_spellings_after_an_input_vanished(project, keys):
    configure(project, write_mode="append", partition_by=[], **keys)
    first = project.write("raw/m.csv", "fee,day\n2.5,2020-02-01\n")
    project.run("run")
    first.unlink()
    project.write("raw/a.csv", 'Day,FEE\n31/01/2020,"1,053.5"\n')
    project.run("run")
    assert project.rows("visits") == [
        {"fee": 2.5, "day": date(2020, 2, 1)},
        {"fee": 1053.5, "day": date(2020, 1, 31)},
    ]


def test_old_rows_follow_a_new_input_that_changes_how_they_read(project):
    configure(project)
    project.write("raw/a.csv", "state;fee\nCT;1.234\n")
    project.run("run")
    project.write("raw/b.csv", "state;fee\nNY;1.053,5\n")
    project.run("run")
    assert [row["fee"] for row in project.rows("visits")] == [1234, 1053.5]


@pytest.mark.parametrize("way", ["renamed", "copied to a folder"])
def test_append_follows_an_input_that_both_grew_and_moved(project, way):
    start(project, write_mode="append", path="**/*.csv")
    grown = put(project, "c", "5,TX", "6,VT")
    if way == "renamed":
        grown.rename(grown.with_name("done.csv"))
    else:
        project.write("raw/done/c.csv", grown.read_bytes())
        grown.unlink()
    assert "1 input moved" in project.run("run").stderr
    assert ids(project) == [1, 2, 3, 4, 5, 6]
    assert "up to date" in project.run("run").stderr


def test_append_adds_a_renamed_input_that_has_other_rows(project):
    start(project, write_mode="append")
    put(project, "c", "6,TX", "7,TX").rename(project.root / "raw/done.csv")
    project.run("run")
    assert ids(project) == [1, 2, 3, 4, 5, 6, 7]


def test_append_follows_an_input_that_grew_but_not_one_that_was_rewritten(project):
    start(project, write_mode="append")
    put(project, "c", "5,TX", "6,CT")
    project.run("run")
    assert ids(project) == [1, 2, 3, 4, 5, 6]
    put(project, "c", "7,TX")
    for flags in ([], ["--force"], ["--dry-run"]):
        assert "raw/c.csv has changed" in project.run("run", *flags, code=1).stderr
    project.run("manifest", "reset")
    assert "raw/c.csv has changed" in project.run("run", code=1).stderr
    assert ids(project) == [1, 2, 3, 4, 5, 6]
    project.run("run", "--prune")
    assert ids(project) == [1, 2, 3, 4, 7]


@pytest.mark.parametrize(
    "cause", ["force", "widening", "reset", "config", "rule", "growth", "loss"]
)
def test_append_stops_any_rebuild_that_needs_a_vanished_input(project, cause):
    start(project, write_mode="append")
    (project.root / "raw/a.csv").unlink()
    {
        "force": lambda: None,
        "widening": lambda: put(project, "d", "6.5,VT"),
        "reset": lambda: project.run("manifest", "reset"),
        "config": lambda: configure(project, write_mode="append", partition_by=[]),
        "rule": lambda: configure(
            project, write_mode="append", validations={"check_nulls": ["id"]}
        ),
        "growth": lambda: put(project, "b", "3,CT", "4,RI", "6,RI"),
        "loss": (project.table_dir("visits") / "state=CT/part-00000.parquet").unlink,
    }[cause]()
    before = identities(project)
    flags = ["--force"] if cause == "force" else []
    assert "raw/a.csv" in project.run("run", *flags, code=1).stderr
    assert identities(project) == before
    project.run("run", "--prune", *flags)
    assert {3, 4, 5} <= set(ids(project))
    assert not {1, 2} & set(ids(project))


def random_input(rng):
    """Integers, with now and then a value or column that changes the schema, or a bad row."""
    columns = ["id", "state", *(["note"] if rng.random() < 0.15 else [])]
    states = rng.sample(["CT", "NY", "RI", "TX", "VT", "a/b", ""], rng.randint(1, 3))
    lines = [",".join(columns)]
    for _ in range(rng.choice([0, 1, 3, 8])):
        number = rng.choice(["0.5", "007", "NA"]) if rng.random() < 0.04 else rng.randrange(10**6)
        fields = [str(number), rng.choice(states), "2024-01-31"][: len(columns)]
        lines.append(",".join(fields + (["x", "y"] if rng.random() < 0.05 else [])))
    return "\n".join(lines) + "\n"


def random_config(rng, project, mode):
    performance = {"compression": rng.choice(["snappy", "zstd"]), "salting": rng.random() < 0.3}
    configure(
        project,
        {"performance": performance | {"target_rows": 4}},
        write_mode=mode,
        partition_by=rng.choice([["state"], ["state"], []]),
        read_options={"delim": ",", "skip": 0, "on_bad_row": "quarantine"},
        validations=rng.choice([{}, {"check_unique": ["id"]}, {"max_rows": 30}]),
    )


def change_something(rng, project, mode):
    inputs = sorted(project.root.glob("raw/?.csv"))
    action = rng.choice(["write"] * 5 + ["remove", "remove", "touch", "lose", "config", "reset"])
    if action == "write" or not inputs:
        project.write(f"raw/{rng.choice('abcdefg')}.csv", random_input(rng))
    elif action == "remove":
        rng.choice(inputs).unlink()
    elif action == "touch":
        os.utime(rng.choice(inputs), (rng.randrange(10**9),) * 2)
    elif action == "lose" and project.files("visits"):
        rng.choice(project.files("visits")).unlink()
    elif action == "config":
        random_config(rng, project, mode)
    elif action == "reset":
        project.run("manifest", "reset")


def outcome(project, ordered):
    rows = [(row.pop("salt", None), repr(row))[1] for row in project.rows("visits")]
    return rows if ordered else sorted(rows), manifest(project)["columns"], rejects(project)


@pytest.mark.parametrize("mode", ["overwrite", "append"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("FAIRWAY_TEST_SEEDS", "2"))))
def test_any_sequence_of_changes_equals_a_fresh_run(make_project, seed, mode):
    rng = random.Random(f"{seed} {mode}")
    project = make_project("project")
    random_config(rng, project, mode)
    put(project, "always", "1,CT")
    for step in range(12):
        for _ in range(rng.randint(1, 3)):
            change_something(rng, project, mode)
        fresh = make_project(f"fresh{step}")
        shutil.copytree(project.root / "raw", fresh.root / "raw")
        shutil.copy(project.root / "fairway.yaml", fresh.root)
        code = fresh.run("run", code=None).returncode
        assert code in (0, 115)
        project.run("run", "--prune", code=code)
        if code == 0:
            assert outcome(project, mode == "overwrite") == outcome(fresh, mode == "overwrite")
            assert not leftovers(project)
