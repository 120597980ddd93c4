"""manifest show and reset, and the stored format."""

import os
import shutil

import pytest
from visits import configure, identities, ids, inputs_read, manifest, put, start


def test_show_gives_true_types_and_ties_outputs_to_inputs(project):
    start(project, partition_by=["id"])
    shown = manifest(project)
    assert shown["columns"] == [
        {"name": "state", "type": "STRING", "partition": False},
        {"name": "id", "type": "BIGINT", "partition": True},
    ]
    assert [group["inputs"] for group in shown["outputs"]] == [[f"raw/{x}.csv"] for x in "aabbc"]
    files = [file for group in shown["outputs"] for file in group["files"]]
    assert [file["path"] for file in files] == list(identities(project))
    assert [file["bytes"] for file in files] == [p.stat().st_size for p in project.files("visits")]
    text = " ".join(project.run("manifest", "show").stdout.split())
    assert "id BIGINT (partition)" in text
    assert "1 row from raw/c.csv" in text


def test_show_ties_appended_files_to_their_own_inputs(project):
    start(project, write_mode="append")
    put(project, "d", "6,CT")
    project.run("run")
    groups = [group for group in manifest(project)["outputs"] if group["partition"] == "state=CT"]
    assert [group["inputs"] for group in groups] == [["raw/a.csv", "raw/b.csv"], ["raw/d.csv"]]


def test_show_tells_of_a_changed_config_and_of_no_table(project):
    configure(project)
    assert manifest(project) == {"name": "visits", "ingested": False}
    start(project)
    assert not manifest(project)["config_changed"]
    configure(project, {"performance": {"compression": "zstd"}})
    assert manifest(project)["config_changed"]
    project.run("manifest", "erase", code=2)


def test_reset_keeps_the_table_and_has_everything_read_again(project):
    start(project)
    before = identities(project)
    project.run("manifest", "reset")
    assert identities(project) == before
    project.run("run")
    assert inputs_read(project) == 3
    assert "up to date" in project.run("run").stderr


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_project_can_be_moved_or_copied(project, make_project, move):
    start(project)
    other = make_project("other")
    other.root.rmdir()
    move(project.root, other.root, **({"symlinks": True} if move is shutil.copytree else {}))
    before = identities(other)
    other.run("run")
    assert (identities(other), inputs_read(other)) == (before, 0)
    assert ids(other, "curated") == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(("position", "words"), [(17, "newer fairway"), (90, "damaged")])
def test_a_newer_or_damaged_manifest_is_refused(project, position, words):
    start(project)
    before = identities(project)
    path = project.root / "manifest/visits/current"
    content = bytearray(path.read_bytes())
    content[position] ^= 0x40
    path.write_bytes(content)
    for command in (["run", "--force"], ["manifest", "show"], ["manifest", "reset"]):
        assert words in project.run(*command, code=1).stderr
    assert (identities(project), path.read_bytes()) == (before, content)


# What release 0.1.0 stored for start(project, write_mode="append"), with every input and output
# then given the time 0. Never change it: add a manifest beside it when the format changes.
FORMAT_1 = """
66616972776179206d616e69666573740a01021732303237303130322d3135333031382d373234323635000016646174
612f70726f6365737365642f766973697473000472617700d289a505dbd9bbbac0fef7a5c401ea9e8090b9d2d7e6a601
c0b7ebc3c2a9abafdc01a7b8c1f5aac9d8874bdbd9bbbac0fef7a5c401ea9e8090b9d2d7e6a601000202696403000000
0573746174650000000001040873746174653d43540873746174653d4e590873746174653d52490873746174653d5458
0300097261772f612e63737613008aafd892bfdffef631f5c699feebe0dcdd9d01c189a5050102000000001501020369
64008710000006737461746500ff1000000100020200020405622e63737613008aafd892bfdffef63187edd9f5d5bbf5
d8f201c289a505010200000000010304000101010405632e6373760e008aafd892bfdffef63195c59497f7eef5f57bc3
89a505010100000000010402030104001b73746174653d43542f706172742d30303030302e70617271756574b50100c1
d1b397d3dfeca8ff010002010106154e592f706172742d30303030302e70617271756574ad010085aed3e2abc58ff0fc
0101010101061552492f706172742d30303030302e70617271756574ad0100cb83c2a8ce91e5f9be0102010101061554
582f706172742d30303030302e70617271756574ad0100b3dba9aed2bdd3adf601030101013da06baef2bca16f
"""


def test_a_manifest_of_format_1_is_still_understood(project):
    configure(project, write_mode="append")
    project.write("manifest/visits/current", bytes.fromhex(FORMAT_1))
    shown = manifest(project)
    assert (shown["rows"], shown["config_changed"]) == (5, False)
    assert shown["outputs"][0]["inputs"] == ["raw/a.csv", "raw/b.csv"]
    # Stand-ins for its files: a run that needs neither them nor the vanished inputs keeps them.
    for file in (file for group in shown["outputs"] for file in group["files"]):
        path = project.write(f"data/processed/visits/{file['path']}", bytes(file["bytes"]))
        os.utime(path, ns=(0, 0))
    put(project, "d", "6,CT")
    assert "1 file written and 4 kept" in project.run("run").stderr
