"""The MPI engine under real mpirun, with the scripted tasks of tests/mpi/drill.c."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import BUILD, stop, wait_until

DRILL = BUILD / "tests" / "drill"

pytestmark = pytest.mark.skipif(not DRILL.exists(), reason="built without MPI")


class Drill:
    def __init__(self, project, tasks, *mishaps, seconds=0, min_workers=1):
        self.project = project
        words = [DRILL, "create", project.root, tasks, seconds, min_workers, *mishaps]
        self.folder = Path(subprocess.check_output(list(map(str, words)), text=True).strip())

    def start(self, *nodes, silence=20):
        """Each node is (name, CPUs, ranks), told to its ranks as Slurm would. Rank 0 is master."""
        words = ["mpirun"]
        for name, cpus, ranks in nodes:
            variables = [f"SLURMD_NODENAME={name}", f"SLURM_CPUS_ON_NODE={cpus}"]
            words += ["-n", str(ranks), "env", *variables, DRILL, self.folder, ":"]
        env = self.project.env | {"FAIRWAY_WORKER_TIMEOUT": str(silence)}
        self.process = subprocess.Popen(
            list(map(str, words[:-1])),
            env=env,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.project.processes.append(self.process)
        return self

    def finish(self, code=0):
        self.project.finish(self.process, code)
        return self.status()

    def status(self):
        return json.loads((self.folder / "status.json").read_text())

    def events(self, name):
        return [event for event in self.project.events() if event["event"] == name]

    def pid_running(self, index):
        path = self.project.root / f"began-{index}"
        return int(wait_until(lambda: path.exists() and path.read_text()))

    def ranks(self):
        children = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for path in children for pid in path.read_text().split()]

    def release(self):
        self.project.write("go", "")


def cpu_seconds(pid):
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def test_mpi_carries_many_tiny_results_and_large_ones(project):
    drill = Drill(project, 20000, "7:large", "8:large", "19999:large")
    status = drill.start(("a", 2, 3)).finish()
    assert status["attempt"] == "succeeded"
    assert status["tasks"] == {"total": 20000, "done": 20000, "failed": 0, "reused": 0}


def test_mpi_ranks_fill_the_cpus_of_unequal_nodes(project):
    drill = Drill(project, 7, *(f"{index}:wait" for index in range(7)))
    drill.start(("a", 2, 2), ("b", 5, 2))
    pids = [drill.pid_running(index) for index in range(7)]
    drill.release()
    status = drill.finish()
    assert sorted(map(pids.count, set(pids))) == [2, 2, 3]
    assert (status["workers"]["allocated"], status["workers"]["slots"]) == (3, 7)


def test_mpi_idle_ranks_park_quietly_and_their_node_is_offered(project):
    drill = Drill(project, 100, "0:wait").start(("a", 2, 3), ("b", 2, 2), silence=3)
    wait_until(lambda: drill.status()["spare_hosts"] == "b")
    began = time.monotonic()
    before = {pid: cpu_seconds(pid) for pid in drill.ranks()}
    time.sleep(1)
    used = sorted(cpu_seconds(pid) - seconds for pid, seconds in before.items())
    shares = [seconds / (time.monotonic() - began) for seconds in used]
    drill.release()
    status = drill.finish(code=None)

    assert len(shares) == 5
    if "san" not in BUILD.name:
        assert shares[2] < 0.01  # All but the master and the rank that has the task.
    assert status["attempt"] == "succeeded"
    assert status["workers"]["lost"] == 0  # The task outlasted the timeout; heartbeats went on.
    active = [point["active"] for point in status["scaling"]]
    assert (active[0], max(active), active[-1]) == (1, 4, 1)
    assert active == [event["active"] for event in drill.events("scale")]


def test_mpi_frozen_rank_costs_only_its_tasks(project):
    drill = Drill(project, 200, "50:freeze").start(("a", 3, 4), silence=2)
    wait_until(lambda: drill.status()["attempt"] == "succeeded")
    stop(drill.process)
    assert drill.status()["workers"]["lost"] == len(drill.events("worker_lost")) == 1
    assert not drill.events("task_retried")


@pytest.mark.slow
def test_mpi_straggler_is_copied_and_not_awaited(project):
    status = (drill := Drill(project, 20, "3:hang")).start(("a", 1, 2), ("b", 1, 1)).finish()
    assert status["attempt"] == "succeeded"
    assert [event["task"] for event in drill.events("task_duplicated")] == [3]


@pytest.mark.slow
def test_mpi_task_that_kills_every_step_is_named(project):
    drill = Drill(project, 100, "40:kill")
    for _ in range(4):
        assert drill.start(("a", 2, 3)).finish(code=None)["attempt"] != "failed"
    status = drill.start(("a", 2, 3)).finish()
    assert status["attempt"] == "failed"
    assert "task 41 keeps killing its worker" in status["error"]["message"]


def test_mpi_signal_to_one_worker_stops_the_job_and_it_resumes(project):
    drill = Drill(project, 300, "150:wait").start(("a", 2, 3))
    os.kill(drill.pid_running(150), signal.SIGTERM)
    stopped = drill.finish()
    assert (stopped["attempt"], stopped["signal"]) == ("interrupted", signal.SIGTERM)
    assert 0 < stopped["tasks"]["done"] < 300

    drill.release()
    status = drill.start(("a", 1, 2)).finish()
    assert (status["attempt"], status["attempts"]) == ("succeeded", 2)
    assert status["tasks"]["reused"] == stopped["tasks"]["done"]


def test_mpi_stop_file_lets_running_tasks_finish(project):
    drill = Drill(project, 300, "0:wait").start(("a", 1, 2))
    drill.pid_running(0)
    (drill.folder / "stop").touch()
    wait_until(lambda: drill.events("stopping"))
    drill.release()
    status = drill.finish()
    assert status["attempt"] == "interrupted"
    assert status["tasks"]["done"] in (1, 2)
