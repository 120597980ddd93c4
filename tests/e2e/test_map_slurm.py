"""map and apply as jobs on a real Slurm cluster."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cluster import status_of
from conftest import wait_until
from tasks import lines, mpi_command, udf, view, words_in

pytestmark = pytest.mark.slurm

TWO_NODES = ("--slurm", "--nodes=2", "--cpus=2", "--mem=1G")


def test_map_spans_nodes_and_retry_submits_again(cluster, project):
    cluster.enter(project)
    meet = "touch on-$SLURMD_NODENAME; until test $(ls on-* | wc -l) -ge 2; do sleep 0.01; done"
    script = f"{meet}; test $1 != 3 -o -e mended && echo $1"
    command = ("--", "sh", "-c", script, "sh")
    done = project.run("map", "--inputs=-", *TWO_NODES, *command, input=lines(*range(8)), code=1)
    assert done.stdout.split() == list("0124567")
    assert len(list(project.root.glob("on-*"))) == 2
    project.write("mended", "")
    job = project.run("retry", "--no-collect").stdout.strip()
    project.run("wait", job)
    assert project.run("results", job).stdout.split() == list("01234567")
    status = status_of(project, job)
    assert (status["workers"]["allocated"], status["tasks"]["reused"]) == (4, 7)


def test_a_task_that_scancel_kills_has_not_failed(cluster, project):
    cluster.enter(project)
    project.write("list.txt", lines(1, 2))
    script = "echo $1 >> started; test $1 = 1 -o -e gate || exec sleep 100"
    command = ("map", "--inputs=list.txt", "--max-retry=0", *TWO_NODES)
    words = ("--", "sh", "-c", script, "sh")
    job = project.run(*command, "--no-collect", *words).stdout.strip()
    wait_until(lambda: len(words_in(project.root / "started")) == 2)
    wait_until(lambda: view(project, "tasks", code=1))
    cluster.run("scancel", job)
    cluster.wait_for_end(job)
    assert [task["error"] for task in view(project, "tasks", code=1)] == [None]
    project.write("gate", "")
    assert "resuming" in project.run(*command, *words).stderr
    assert sorted(words_in(project.root / "started")) == ["1", "2", "2"]


def test_apply_uses_the_whole_allocation_unless_a_level_is_named(cluster, project):
    cluster.enter(project)
    pq.write_table(pa.table({"key": [i % 6 for i in range(60)]}), project.root / "t.parquet")
    groups = ("apply", "groups", "--table=t.parquet", "--by=key", "--format=json", *TWO_NODES)
    function = udf(project, "f = len")
    expected = [{"key": key, "value": 10} for key in range(6)]
    assert json.loads(project.run(*groups, function).stdout) == expected
    assert status_of(project)["workers"]["slots"] == 4
    assert json.loads(project.run(*groups, function, "--service=LOW").stdout) == expected
    status = status_of(project)
    assert status["workers"]["slots"] == 2
    assert cluster.job(status["slurm_job_id"], "NumCPUs") == "2"


def test_a_task_may_use_mpi_inside_a_step(cluster, project):
    mpirun = mpi_command(cluster.enter(project))
    done = project.run("map", "--inputs=-", *TWO_NODES, "--", *mpirun, input=lines(2, 3))
    assert done.stdout == lines(2, 3)
