"""A run from top to bottom: what it publishes, what it refuses, and what it leaves alone."""

import os
import shutil
import struct
import tempfile
from pathlib import Path

import pytest
from visits import configure, faults, identities, ids, leftovers, manifest, put, start


def test_a_run_publishes_a_table_and_cleans_up(project):
    result = start(project)
    assert project.rows("visits") == [
        {"id": number, "state": state}
        for number, state in [(1, "CT"), (3, "CT"), (2, "NY"), (4, "RI"), (5, "TX")]
    ]
    assert os.readlink(project.table_dir("visits", "curated")) == "../processed/visits"
    assert not leftovers(project)
    assert result.stdout == ""
    assert "disk space" in result.stderr
    assert "5 rows in 4 files" in result.stderr
    [event] = [event for event in project.events() if event["event"] == "table_published"]
    assert (event["table"], event["rows"], event["files"]) == ("visits", 5, 4)


def test_a_path_that_matches_nothing_is_an_error(project):
    configure(project)
    assert "raw/*.csv" in project.run("run", code=2).stderr
    assert not project.table_dir("visits").exists()


def test_bad_data_publishes_nothing(project):
    configure(project)
    put(project, "a", "1,CT", "2,NY,extra")
    assert "a.csv:3" in project.run("run", code=115).stderr
    assert not project.table_dir("visits").exists()
    assert not project.table_dir("visits", "curated").is_symlink()


def test_a_failed_run_keeps_the_old_table(project):
    start(project)
    before = identities(project), manifest(project)
    put(project, "d", "6,CT,extra")
    project.run("run", code=115)
    assert (identities(project), manifest(project)) == before


def test_a_new_layout_leaves_no_stale_file(project):
    start(project)
    configure(project, partition_by=[])
    project.run("run")
    assert os.listdir(project.table_dir("visits")) == ["part-00000.parquet"]
    assert ids(project) == [1, 2, 3, 4, 5]


def test_inputs_without_rows_give_an_empty_folder(project):
    configure(project)
    put(project, "a")
    project.run("run")
    assert os.listdir(project.table_dir("visits")) == []
    assert "up to date" in project.run("run").stderr


def test_a_dry_run_describes_the_table_and_writes_none(project):
    configure(project)
    put(project, "a", "1.5,CT", "2,NY")
    words = project.run("run", "--dry-run").stdout.split()
    assert {"raw/a.csv", "state=CT", "state=NY"} <= set(words)
    assert words[words.index("id") + 1] == "DOUBLE"
    assert not (project.root / "data").exists()
    assert not (project.root / "manifest").exists()


def test_a_dry_run_shows_what_prune_would_drop(project):
    start(project)
    before = identities(project)
    (project.root / "raw/c.csv").unlink()
    shown = project.run("run", "--dry-run", "--prune").stdout
    assert "1 row, dropped" in shown
    assert "state=TX" not in shown
    assert identities(project) == before


def test_output_layer_moves_the_table_between_the_layers(project):
    start(project)
    configure(project, output_layer="curated")
    project.run("run")
    assert not project.table_dir("visits", "curated").is_symlink()
    assert not project.table_dir("visits").exists()
    assert ids(project, "curated") == [1, 2, 3, 4, 5]
    configure(project)
    project.run("run")
    assert project.table_dir("visits", "curated").is_symlink()
    assert ids(project) == [1, 2, 3, 4, 5]
    assert not leftovers(project)


def test_two_places_for_one_table_each_keep_their_manifest(project):
    start(project)
    for root, outcome in [("trial", "done in"), ("data", "up to date"), ("trial", "up to date")]:
        configure(project, {"storage": {"root": root}})
        assert outcome in project.run("run").stderr


def test_temp_may_be_on_another_file_system_and_hold_other_files(project):
    if not os.access("/dev/shm", os.W_OK):
        pytest.skip("no /dev/shm")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as temp:
        notes = Path(temp, "visits", "notes.txt")
        notes.parent.mkdir()
        notes.write_text("mine")
        start(project, {"storage": {"temp": temp}})
        assert list(notes.parent.iterdir()) == [notes]
    assert ids(project) == [1, 2, 3, 4, 5]


def test_a_table_folder_that_is_a_link_is_followed(project, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    project.table_dir("visits").parent.mkdir(parents=True)
    project.table_dir("visits").symlink_to(tmp_path / "elsewhere")
    start(project)
    assert project.table_dir("visits").is_symlink()
    assert (tmp_path / "elsewhere/state=CT/part-00000.parquet").exists()


@pytest.mark.parametrize(
    "name", ["processed/visits/part-00000.parquet", "processed/visits", "curated/visits/notes.txt"]
)
def test_what_stood_there_before_the_first_run_is_left_alone(project, name):
    configure(project)
    put(project, "a", "1,CT")
    mine = project.write(f"data/{name}", "mine")
    project.run("run", "--force", "--prune", code=1)
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("reset", [False, True])
def test_a_file_put_into_the_table_stops_a_rebuild(project, reset):
    start(project)
    mine = project.write("data/processed/visits/state=CT/part-00001.parquet", "mine")
    if reset:
        project.run("manifest", "reset")
    assert "state=CT/part-00001.parquet" in project.run("run", "--force", code=1).stderr
    assert mine.read_text() == "mine"
    mine.unlink()
    project.run("run", "--force")


def test_a_table_whose_manifest_is_gone_is_not_replaced(project):
    start(project)
    before = identities(project)
    shutil.rmtree(project.root / "manifest")
    assert "no record" in project.run("run", code=1).stderr
    assert identities(project) == before


def test_a_file_written_over_an_output_is_set_aside(project):
    start(project)
    project.write("data/processed/visits/state=TX/part-00000.parquet", "mine")
    assert "set-aside" in project.run("run").stderr
    assert ids(project) == [1, 2, 3, 4, 5]
    [kept] = project.root.glob("data/processed/visits.set-aside-*/*/*")
    assert kept.read_text() == "mine"


def default_acl(group):
    """The kernel's form of u::rwx,g::r-x,g:GROUP:r-x,m::r-x,o::---."""
    anyone = 0xFFFFFFFF
    entries = [(1, 7, anyone), (4, 5, anyone), (8, 5, group), (16, 5, anyone), (32, 0, anyone)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)


@pytest.mark.parametrize("folder", ["data/processed", "data/processed/visits"])
def test_files_get_the_group_and_default_acl_of_their_folder(project, folder):
    groups = {4242} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    group = min(groups, default=os.getegid())
    shared = project.root / folder
    shared.mkdir(parents=True)
    try:
        os.chown(shared, -1, group)
        shared.chmod(0o2770)
        os.setxattr(shared, "system.posix_acl_default", default_acl(group))
    except OSError as error:
        pytest.skip(f"cannot share a folder here: {error}")
    start(project)
    put(project, "d", "6,VT")
    project.run("run")
    assert len(project.files("visits")) == 5
    for path in project.files("visits"):
        assert path.stat().st_gid == path.parent.stat().st_gid == group
        assert path.stat().st_mode & 0o777 == 0o640
        assert struct.pack("<HHI", 8, 5, group) in os.getxattr(path, "system.posix_acl_access")


def test_a_closed_partition_folder_stays_closed(project):
    start(project)
    (project.table_dir("visits") / "state=CT").chmod(0o700)
    project.run("run", "--force")
    assert (project.table_dir("visits") / "state=CT").stat().st_mode & 0o777 == 0o700


def test_kept_files_are_copied_where_links_are_refused(project):
    start(project)
    put(project, "d", "6,VT")
    project.run("run", env=faults(project, refuse="link exchange"))
    assert ids(project) == [1, 2, 3, 4, 5, 6]
    assert "up to date" in project.run("run").stderr
