"""Runs that fail or die at every step, and the lock that keeps two runs apart."""

import itertools
import json
import os
import shutil
import signal

import pytest
from conftest import wait_until
from visits import configure, faults, ids, leftovers, manifest, put, start

QUARANTINE = {"on_bad_row": "quarantine"}
ONE_TASK_EACH = {"performance": {"split_size_mb": 0.000025}}


def snapshot(project):
    """The table's bytes, or None, and what the manifest says of it."""
    shown = manifest(project)
    shown.pop("run", None)
    rejects = project.root / "manifest/visits/rejects.jsonl"
    return table_bytes(project), shown, rejects.exists() and rejects.read_text()


def table_bytes(project):
    return project.digests("visits") if project.table_dir("visits").exists() else None


def tasks(project):
    return json.loads(project.run("status", "--json").stdout)["tasks"]


def first_run(project):
    configure(project)
    put(project, "a", "1,CT", "2,NY")


def incremental_run(project):
    """One partition is rebuilt, one is new, one goes and two are kept."""
    start(project, read_options=QUARANTINE)
    put(project, "c", "6,NY", "7,VT", "bad,bad,bad")


def appending_run(project):
    start(project, write_mode="append")
    (project.root / "raw/a.csv").unlink()
    put(project, "d", "6,CT")


EVERY_FAULT = [
    pytest.param(prepare, kind, refuse, None, None, marks=pytest.mark.slow)
    for prepare in (first_run, incremental_run, appending_run)
    for kind in ("kill", "fail", "full")
    for refuse in ("", "exchange link")
]


@pytest.mark.parametrize(
    ("prepare", "kind", "refuse", "calls", "spare"),
    [
        (incremental_run, "kill", "", "write sync link rename", "fairway.jsonl"),
        (incremental_run, "fail", "", "write sync link rename", "fairway.jsonl"),
        (incremental_run, "kill", "exchange", "rename", "/runs/"),
        (incremental_run, "fail", "exchange", "sync rename", "/runs/"),
        (incremental_run, "full", "exchange", "rename", "/runs/"),
        (first_run, "kill", "", "link rename", "/runs/"),
        *EVERY_FAULT,
    ],
)
def test_a_fault_at_each_step_leaves_a_whole_table(
    make_project, prepare, kind, refuse, calls, spare
):
    model = make_project("model")
    prepare(model)
    model.env |= faults(model, refuse=refuse)

    def copy(name):
        project = make_project(name)
        shutil.copytree(model.root, project.root, symlinks=True, dirs_exist_ok=True)
        project.env = model.env
        return project

    clean = copy("clean")
    clean.run("run")
    old, new = snapshot(model), snapshot(clean)
    seen = set()
    for at in itertools.count(1):
        project = copy(f"fault{at}")
        fault = faults(project, kind=kind, at=at, calls=calls, spare=spare)
        result = project.run("run", "--workers", 1, env=fault, code=None)
        if "fault injected" not in result.stderr:
            break
        if kind == "kill" or "will finish the swap" in result.stderr:
            # Between the two renames of a swap there is no table, until the next command.
            assert table_bytes(project) in [old[0], new[0], *[None] * bool(refuse)], result.stderr
            allowed = [old, new]
        else:
            allowed = [old] if result.returncode else [new]
        assert result.returncode in ([-signal.SIGKILL] if kind == "kill" else [0, 1]), result.stderr
        if kind == "full" and result.returncode:
            assert "No space left on device" in result.stderr
        state = snapshot(project)
        assert state in allowed, result.stderr
        seen.add(state == new)
        project.run("run")
        assert snapshot(project) == new, result.stderr
        assert not leftovers(project), result.stderr
    assert seen == {False, True}


@pytest.mark.parametrize(("refuse", "path"), [("", "/trash/"), ("exchange", "processed/visits")])
def test_a_crash_while_recovering_from_a_crash_is_survived(make_project, refuse, path):
    for at in itertools.count(1):
        project = make_project(f"fault{at}")
        start(project)
        put(project, "c", "6,NY")
        first = faults(project, kind="kill", at=1, calls="rename", path=path, refuse=refuse)
        project.run("run", env=first, code=-signal.SIGKILL)
        second = faults(project, kind="kill", at=at, calls="rename", refuse=refuse)
        result = project.run("manifest", "show", env=second, code=None)
        assert "up to date" in project.run("run").stderr
        assert ids(project) == [1, 2, 3, 4, 6]
        assert not leftovers(project)
        if result.returncode == 0:
            break
    assert at > 2


def many_inputs(project, count=8):
    configure(project, ONE_TASK_EACH)
    for number in range(count):
        put(project, f"in{number}", f"{number},CT", f"{number + 100},NY")


def kill_before_publishing(project):
    fault = faults(project, kind="kill", at=1, calls="write", path="current.next")
    project.run("run", env=fault, code=-signal.SIGKILL)


def test_a_rerun_repeats_no_finished_task(project):
    many_inputs(project)
    kill_before_publishing(project)
    written = {path.stat().st_mtime_ns for path in project.root.glob("data/**/*.parquet")}
    project.run("run")
    phases = {e["phase"]: e for e in project.events() if e["event"] == "phase_started"}
    for name in ("convert", "merge", "write"):
        assert phases[f"visits: {name}"]["reused"] == phases[f"visits: {name}"]["tasks"]
    assert {path.stat().st_mtime_ns for path in project.files("visits")} == written


def test_work_survives_the_mending_of_one_input(project):
    many_inputs(project)
    configure(project, ONE_TASK_EACH, schema={"id": "INT", "state": "STRING"})
    put(project, "in7", "x,CT", "107,NY")
    project.run("run", "--workers", 1, code=115)
    put(project, "in7", "7,CT", "107,NY")
    project.run("run")
    assert tasks(project)["reused"] >= 7
    assert len(ids(project)) == 16


def test_lost_work_is_done_again(project):
    many_inputs(project)
    kill_before_publishing(project)
    for path in project.root.glob("data/**/*"):
        if path.suffix in (".parquet", ".rows"):
            path.unlink()
    assert "starting the table over" in project.run("run").stderr
    assert len(ids(project)) == 16


@pytest.mark.parametrize("changed", ["inputs", "config"])
def test_staging_of_failed_runs_does_not_pile_up(project, changed):
    counts = []
    many_inputs(project)
    for number in range(4):
        if changed == "inputs":
            many_inputs(project)
        metadata = {"attempt": number if changed == "config" else 0}
        configure(project, ONE_TASK_EACH, validations={"min_rows": 99}, metadata=metadata)
        project.run("run", code=115)
        counts.append(len(list(project.root.glob("data/temp/**/*"))))
    assert counts[0] > 8
    assert set(counts) == {counts[0]}


def pause_before_publishing(project, *args):
    fault = faults(project, kind="stop", at=1, calls="sync", path="drafts")
    process = project.start("run", *args, env=fault)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    return process


def resume(project, process, code=0):
    process.send_signal(signal.SIGCONT)
    return project.finish(process, code)


def test_a_second_run_is_refused_while_the_first_lives(project, make_project):
    start(project)
    neighbour = make_project("neighbour")
    configure(neighbour, {"storage": {"root": str(project.root / "data")}})
    first = pause_before_publishing(project, "--force")
    holder = max(project.root.glob(".fairway/runs/2*")).name
    refusal = project.run("run", code=1).stderr
    assert f"process {first.pid}" in refusal
    assert f"`fairway wait {holder}`" in refusal
    assert "locked" in project.run("manifest", "reset", code=1).stderr
    assert "locked" in neighbour.run("run", code=1).stderr
    assert manifest(project)["rows"] == 5
    resume(project, first)


def test_runs_that_start_together_do_not_mix(project):
    many_inputs(project)
    processes = [project.start("run", "--force") for _ in range(4)]
    results = [project.finish(process, code=None) for process in processes]
    assert all(result.returncode == 0 or "locked" in result.stderr for result in results)
    assert any(result.returncode == 0 for result in results)
    assert len(ids(project)) == 16


def test_a_file_put_into_the_table_during_a_run_stops_it(project):
    start(project)
    process = pause_before_publishing(project, "--force")
    mine = project.write("data/processed/visits/notes.txt", "mine")
    assert "notes.txt" in resume(project, process, code=1).stderr
    assert mine.read_text() == "mine"


def claim_from_another_host(project):
    return project.write("manifest/visits/lock/1-2-3-4-5@node17", "")


def test_a_lock_from_another_host_holds_while_it_is_touched(project):
    start(project)
    claim = claim_from_another_host(project)
    process = project.start("run")
    wait_until(lambda: claim.touch() or process.poll() is not None)
    assert "node17" in project.finish(process, code=1).stderr


def test_a_lock_from_another_host_lapses_in_silence(project):
    start(project)
    claim = claim_from_another_host(project)
    os.utime(claim, (claim.stat().st_mtime - 19.7,) * 2)
    project.run("run")
    assert not leftovers(project)


def test_a_requeued_run_takes_over_its_own_lock_and_forces_no_table_twice(project):
    start(project)
    table = json.loads((project.root / "fairway.yaml").read_text())["tables"][0]
    project.config({"tables": [table, table | {"name": "later"}]})
    fault = faults(project, kind="kill", at=1, calls="write", path="later/current.next")
    project.run("run", "--force", env=fault, code=-signal.SIGKILL)
    [claim] = project.root.glob("manifest/later/lock/*")
    claim.rename(claim.with_name("1-" + claim.name.split("-", 1)[1]))  # now from another machine
    messages = project.run("execute", max(project.root.glob(".fairway/runs/2*"))).stderr
    assert "visits: up to date" in messages
    assert "later: done" in messages
    assert "silent" not in messages


def test_a_run_that_lost_its_lock_does_not_publish(project):
    start(project)
    put(project, "d", "6,VT")
    process = pause_before_publishing(project)
    shutil.rmtree(project.root / "manifest/visits/lock")
    assert "lost its lock" in resume(project, process, code=1).stderr
    assert ids(project) == [1, 2, 3, 4, 5]
