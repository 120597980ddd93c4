"""A real Slurm cluster for tests, in private namespaces, and ways to disturb the jobs on it."""

import contextlib
import fcntl
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import REPOSITORY, wait_until
from visits import faults

SANDBOX = REPOSITORY / "slurm" / "slurm-sandbox"
PARTITIONS = """\
PartitionName=small Nodes=node[1-3] MaxTime=02:00:00 MaxCPUsPerNode=8 MaxMemPerNode=8192
PartitionName=urgent Nodes=ALL PriorityTier=2
PartitionName=spare Nodes=ALL PriorityTier=1 PreemptMode=CANCEL GraceTime=60
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
"""


class Cluster:
    """Five nodes of 32 CPUs. The default partition, main, has no limits."""

    def __init__(self, folder, env, extra_conf):
        self.folder = folder
        self.env = env | {"SANDBOX_EXTRA_CONF": PARTITIONS + extra_conf}

    def sandbox(self, verb, *args, env=None, **options):
        done = subprocess.run(
            [SANDBOX, verb, self.folder, *map(str, args)],
            env=self.env | (env or {}),
            capture_output=True,
            text=True,
            timeout=90,
            check=False,
            **options,
        )
        assert done.returncode == 0, f"{verb} {args}\n{done.stderr}"
        return done.stdout.strip()

    def run(self, *args, **options):
        """Runs a command on the head node, and returns its output."""
        return self.sandbox("exec", *args, **options)

    def enter(self, project):
        """Makes the project's commands run on the head node."""
        project.launcher = [SANDBOX, "exec", self.folder]
        return project

    def job(self, job_id, field):
        """One of squeue's fields, such as State or NodeList."""
        return self.run("squeue", "-h", "--states=all", "-j", job_id, "-O", f"{field}:200")

    def wait_for_end(self, job_id, timeout=60):
        going = ("PENDING", "RUNNING", "COMPLETING")
        wait_until(lambda: self.job(job_id, "State") not in going, timeout)
        return self.job(job_id, "State")

    def kill_controller(self):
        os.kill(int((self.folder / "pid" / "slurmctld").read_text().split()[0]), signal.SIGKILL)


@pytest.fixture
def cluster(environment, tmp_path, request):
    """A new cluster for each test. An indirect parameter adds lines to its slurm.conf."""
    folder = Path(tempfile.mkdtemp(prefix="fairway-", dir="/tmp"))  # Socket paths must be short.
    made = Cluster(folder, environment, getattr(request, "param", ""))
    try:
        made.sandbox("up", 5, 32)
        yield made
    finally:
        made.sandbox("down")
        shutil.copytree(folder / "log", tmp_path / "cluster-logs")  # Kept if the test fails.
        shutil.rmtree(folder)


def status_of(project, *run):
    return json.loads(project.run("status", "--json", *run).stdout)


def recorded_status(project):
    """The latest run's status as its own processes last wrote it, or {}. Cheap enough to poll."""
    paths = sorted(project.root.glob(".fairway/runs/*/status.json"))
    return json.loads(paths[-1].read_text()) if paths else {}


def processes_of(project, program, *words):
    """{pid: environment} for each `program` that was given `words` and a run of this project."""
    found = {}
    runs = os.fsencode(project.root / ".fairway" / "runs")
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            name, *args = (folder / "cmdline").read_bytes().split(b"\0")
            if (
                os.path.basename(name) == program.encode()
                and all(word.encode() in args for word in words)
                and any(arg.startswith(runs) for arg in args)
            ):
                variables = os.fsdecode((folder / "environ").read_bytes()).split("\0")
                found[int(folder.name)] = dict(v.split("=", 1) for v in variables if "=" in v)
    return found


def ranks_of(project):
    """{rank: pid} for the project's MPI ranks."""
    found = processes_of(project, "fairway-mpi").items()
    return {int(env["PMIX_RANK"]): pid for pid, env in found if "PMIX_RANK" in env}


def engine_of(project):
    """The pids that do the work of the project's latest run, on either engine."""
    children = list(ranks_of(project).values()) or list(processes_of(project, "fairway", "attempt"))
    return children or [recorded_status(project)["pid"]]


def signal_all(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


@contextlib.contextmanager
def held_at_start(project, start):
    """Calls start(), and holds the run that it starts where that first opens raw/visits.csv."""
    with (project.root / "raw" / "visits.csv").open() as file:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # The usual SIGIO would end pytest.
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        started = start()
        wait_until(lambda: fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_WRLCK, 60)
        yield started


@contextlib.contextmanager
def midway(project, start, *args, env=None, **options):
    """Calls start(*args, env=...), and keeps its run where some work is saved and most is not.

    Until the block ends, a worker takes a second over each task, however fast the machine. Then
    the run goes on at full speed, so wait inside the block for whatever must stop it.
    """
    brake = project.write("brake", "")
    slow = faults(project, kind="slow", at="5", calls="write", path=".rows", brake=str(brake))
    try:
        started = start(*args, env=slow | (env or {}), **options)
        wait_until(lambda: recorded_status(project).get("tasks_saved"), 60)
        assert recorded_status(project)["attempt"] == "unfinished"
        yield started
    finally:
        brake.unlink()


def write_visits(project, rows=200_000, split_size_mb=0.01, **settings):
    """A table called visits, of 8 MB by default, cut into many small tasks."""
    lines = (
        f"{i},s{i * 7 % 5},{i * 7919 % 100_003 / 100},note {i * 104_729 % 1_000_003} of {i % 97}\n"
        for i in range(rows)
    )
    project.write("raw/visits.csv", "id,site,fee,note\n" + "".join(lines))
    table = {"name": "visits", "path": "raw/visits.csv", "partition_by": ["site"]}
    performance = {"split_size_mb": split_size_mb, "target_file_size_mb": 0.25}
    project.config({"tables": [table], "performance": performance, **settings})
    return project


def digests_of_one_worker(make_project, **visits):
    """What write_visits gives on one local worker."""
    reference = write_visits(make_project("reference"), **visits)
    reference.run("run", "--workers", "1")
    return reference.digests("visits")
