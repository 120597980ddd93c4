"""Ingest on both engines: the same bytes, scaling, interruption and resuming."""

import json
import os
import random
import signal

import pytest
from cluster import midway
from conftest import BUILD

HAS_MPI = (BUILD / "libexec" / "fairway" / "fairway-mpi").exists()
needs_mpi = pytest.mark.skipif(not HAS_MPI, reason="built without MPI")
ENGINES = ["local", pytest.param("mpi", marks=needs_mpi)]


def prepare(project):
    generator = random.Random(7)
    lines = (f"{i},{generator.choice('abc')},{generator.random():.6f}\n" for i in range(20000))
    project.write("raw/points.csv", "id,kind,x\n" + "".join(lines))
    project.config(
        {
            "performance": {"split_size_mb": 0.003, "target_file_size_mb": 0.05},
            "slurm": {"dynamic_allocation": {"min_executors": 1, "initial_executors": 2}},
            "tables": [{"name": "points", "path": "raw/points.csv", "partition_by": ["kind"]}],
        }
    )
    return project


def status_of(project):
    return json.loads(project.run("status", "--json", code=None).stdout)


@pytest.mark.parametrize("engine", ENGINES)
def test_scales_up_and_down_and_writes_what_one_worker_would(make_project, engine):
    alone, project = prepare(make_project("alone")), prepare(make_project("many"))
    alone.run("run", "--workers", 1)
    project.run("run", "--engine", engine, "--workers", 4)
    assert project.digests("points") == alone.digests("points")

    status = status_of(project)
    assert (status["state"], status["exit_code"]) == ("succeeded", 0)
    assert (status["workers"]["allocated"], status["workers"]["peak_active"]) == (4, 4)
    assert status["tasks"]["done"] == status["tasks"]["total"] > 20
    active = [point["active"] for point in status["scaling"]]
    assert (active[0], max(active), active[-1]) == (2, 4, 1)
    assert active == [event["active"] for event in project.events() if event["event"] == "scale"]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_workers_error_reaches_the_user_once(project, engine):
    prepare(project)
    with (project.root / "raw/points.csv").open("a") as file:
        file.write("1,a,2,surplus\n")
    result = project.run("run", "--engine", engine, "--workers", 2, code=115)
    assert result.stderr.count("points.csv:20002") == 1
    assert status_of(project)["error"]["kind"] == "data"


def test_default_workers_follow_the_cpu_affinity(project):
    prepare(project).launcher = ["taskset", "-c", min(os.sched_getaffinity(0))]
    project.run("run")
    assert status_of(project)["workers"]["allocated"] == 1


@pytest.mark.parametrize(
    ("engine", "number"),
    [
        ("local", signal.SIGINT),
        ("local", signal.SIGKILL),
        pytest.param("mpi", signal.SIGINT, marks=[needs_mpi, pytest.mark.slow]),
    ],
)
def test_an_interrupted_run_resumes_to_the_same_bytes(make_project, engine, number):
    whole, project = prepare(make_project("whole")), prepare(make_project("cut"))
    whole.run("run")
    with midway(project, project.start, "run", "--engine", engine, "--workers", 1) as process:
        process.send_signal(number)
        project.finish(process, code=-number if number == signal.SIGKILL else 1)
    assert not project.table_dir("points").exists()
    assert status_of(project)["state"] == ("failed" if number == signal.SIGKILL else "cancelled")

    project.run("run")
    tasks = status_of(project)["tasks"]
    assert 0 < tasks["reused"] <= tasks["done"] == status_of(whole)["tasks"]["done"]
    assert project.digests("points") == whole.digests("points")
