"""status, wait, logs and cancel, for runs outside Slurm."""

import json
import signal

from cluster import midway, ranks_of, status_of, write_visits
from conftest import wait_until

ON_THREADS = ("run", "--workers=2")
ON_MPI = (*ON_THREADS, "--engine=mpi")


def test_no_run_yet(project):
    for command in ("status", "wait", "logs", "cancel"):
        project.run(command, code=2)


def test_ended_runs_by_name_with_a_broken_config(project):
    write_visits(project, rows=10).run("run")
    good = status_of(project)["run"]
    project.write("raw/visits.csv", "id,site\n1,a,b\n")
    project.run("run", code=115)
    project.config("tables: [")

    assert status_of(project)["state"] == "failed"
    assert "visits.csv:2" in project.run("status").stdout
    assert "visits.csv:2" in project.run("wait", code=115).stderr
    assert status_of(project, good)["state"] == "succeeded"
    project.run("wait", good)
    assert "already ended" in project.run("cancel", good).stderr
    events = project.run("logs", good).stdout.splitlines()
    assert {json.loads(line)["run"] for line in events} == {good}


def test_cancel_keeps_finished_work(project):
    with midway(write_visits(project), project.start, *ON_THREADS) as run:
        assert "still running" in project.run("wait", "--timeout=1", code=1).stderr
        project.run("cancel")
        assert "cancelled" in project.finish(run, code=1).stderr
    assert status_of(project)["state"] == "cancelled"
    project.run("run")
    assert status_of(project)["tasks"]["reused"] > 0


def test_a_killed_run_is_seen_to_be_dead(project):
    with midway(write_visits(project), project.start, *ON_THREADS) as run:
        assert status_of(project)["state"] == "running"
        run.kill()
        assert "killed" in project.run("wait", code=1).stderr
    assert status_of(project)["cause"] == "killed"


def test_mpi_ranks_end_with_a_killed_fairway(project):
    with midway(write_visits(project), project.start, *ON_MPI) as run:
        assert ranks_of(project)
        run.kill()
        wait_until(lambda: not ranks_of(project))
    project.finish(run, code=None)
    assert status_of(project)["state"] == "failed"
    project.run("run")


def test_mpi_ranks_end_with_an_interrupted_fairway(project):
    with midway(write_visits(project), project.start, *ON_MPI) as run:
        run.send_signal(signal.SIGINT)
        wait_until(lambda: not ranks_of(project))
    project.finish(run, code=None)
    assert status_of(project)["state"] == "cancelled"
    project.run("run")
    assert status_of(project)["tasks"]["reused"] > 0


def test_a_missing_mpi_launcher_is_named(project):
    write_visits(project, rows=10, slurm={"launcher": ["no-such-launcher"]})
    assert "no-such-launcher" in project.run("run", "--engine=mpi", code=1).stderr
    assert status_of(project)["cause"] == "not started"
