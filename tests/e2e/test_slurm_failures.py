"""What becomes of a Slurm job's work when something kills, stops or shrinks the job."""

import signal

import pytest
from cluster import (
    digests_of_one_worker,
    engine_of,
    held_at_start,
    midway,
    processes_of,
    ranks_of,
    recorded_status,
    signal_all,
    status_of,
    write_visits,
)
from conftest import REPOSITORY, wait_until
from visits import faults

pytestmark = pytest.mark.slurm

THREE_NODES = ("--nodes=3", "--cpus=2", "--mem=4G")
NO_WARNING = "--slurm-arg=--signal=URG"
MEMORY_LIMITS = """\
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=2
JobAcctGatherParams=OverMemoryKill
"""


@pytest.fixture
def project(cluster, project):
    return write_visits(cluster.enter(project))


def submit(project, *flags, **options):
    return project.run("submit", *flags, **options).stdout.strip()


def job_midway(project, *flags, **options):
    return midway(project, submit, project, *flags, **options)


def events_named(project, name):
    return [event for event in project.events() if event["event"] == name]


def assert_resumed(project, make_project):
    project.run("wait", timeout=240)
    assert status_of(project)["tasks"]["reused"] > 0
    assert project.digests("visits") == digests_of_one_worker(make_project)


def start_now(cluster, job):
    """Spares a requeued job the two minutes that Slurm makes it wait."""
    wait_until(lambda: cluster.job(job, "State") == "PENDING")
    # Within the second of its end, the nodes would take the new start for the old one.
    cluster.run("scontrol", "update", f"JobId={job}", "StartTime=now+2")


@pytest.mark.parametrize("rank", [0, 4])
def test_a_killed_rank(project, make_project, rank):
    with job_midway(project, *THREE_NODES):
        signal_all([ranks_of(project)[rank]], signal.SIGKILL)
        wait_until(lambda: events_named(project, "relaunched"), 60)
    assert_resumed(project, make_project)
    assert len(events_named(project, "relaunched")) == 1


def test_a_killed_local_engine(project, make_project):
    with job_midway(project):
        signal_all(engine_of(project), signal.SIGKILL)
    assert_resumed(project, make_project)


def test_a_killed_node(cluster, project, make_project):
    with job_midway(project, *THREE_NODES, env={"FAIRWAY_WORKER_TIMEOUT": 3}):
        cluster.sandbox("node-kill", "node3")
    project.run("wait", timeout=120)
    assert project.digests("visits") == digests_of_one_worker(make_project)


def test_a_relaunch_uses_the_nodes_that_remain(cluster, project, make_project):
    with job_midway(project, *THREE_NODES) as job:
        cluster.sandbox("node-kill", "node2")
        cluster.run("scontrol", "update", "NodeName=node2", "State=DOWN", "Reason=test")
        wait_until(lambda: cluster.job(job, "NumNodes") == "2")
        signal_all(ranks_of(project).values(), signal.SIGKILL)
    assert_resumed(project, make_project)
    assert status_of(project)["workers"]["allocated"] == 4


def test_the_scripts_node_fails(cluster, project):
    write_visits(project, slurm={"max_requeues": 0})
    with job_midway(project) as job:
        cluster.sandbox("node-kill", "node1")
    cluster.run("scontrol", "update", "NodeName=node1", "State=DOWN", "Reason=test")
    assert "node failure" in project.run("wait", code=1).stderr
    assert status_of(project, job)["cause"] == "node failure"


@pytest.mark.parametrize("by", ["fairway", "scancel"])
def test_a_cancel(cluster, project, make_project, by):
    with job_midway(project, *THREE_NODES) as job:
        if by == "fairway":
            project.run("cancel", job)
        else:
            cluster.run("scancel", job)
        assert cluster.wait_for_end(job) == "CANCELLED"
    assert status_of(project)["state"] == "cancelled"
    assert not project.table_dir("visits").exists()
    submit(project)
    assert_resumed(project, make_project)


def test_a_cancel_in_the_queue(cluster, project):
    job = submit(project, "--slurm-arg=--hold")
    project.run("cancel")
    assert cluster.job(job, "State") == "CANCELLED"
    assert status_of(project)["state"] == "cancelled"


def test_a_job_that_dies_without_a_word(cluster, project):
    with job_midway(project) as job:
        signal_all(processes_of(project, "fairway"), signal.SIGKILL)
    cluster.wait_for_end(job)
    status = status_of(project)
    assert (status["state"], status["cause"]) == ("failed", "killed")


@pytest.mark.parametrize("cluster", [MEMORY_LIMITS], indirect=True, ids=["enforced"])
def test_out_of_memory_is_named(project):
    with held_at_start(project, lambda: submit(project, "--mem=1M")):
        assert "--slurm-mem" in project.run("wait", code=1).stderr
    assert status_of(project)["cause"] == "out of memory"


def test_a_warning_requeues_the_job(cluster, project, make_project):
    with job_midway(project, *THREE_NODES) as job:
        cluster.run("scancel", "--batch", "--signal=USR1", job)
        wait_until(lambda: recorded_status(project)["state"] == "pending")
    start_now(cluster, job)
    assert_resumed(project, make_project)
    assert status_of(project)["requeues"] == 1


def test_no_requeue_past_the_limit(cluster, project):
    write_visits(project, slurm={"max_requeues": 0})
    with job_midway(project) as job:
        cluster.run("scancel", "--batch", "--signal=USR1", job)
        assert "max_requeues" in project.run("wait", code=1).stderr
    assert status_of(project)["cause"] == "time limit"


def test_no_requeue_without_progress(cluster, project):
    with held_at_start(project, lambda: submit(project)) as job:
        cluster.run("scancel", "--batch", "--signal=USR1", job)
        wait_until(lambda: list(project.root.glob(".fairway/runs/*/stop")))
        signal_all(engine_of(project), signal.SIGKILL)
        assert "no task finished" in project.run("wait", code=1).stderr


def test_preemption_requeues_the_job(cluster, project, make_project):
    with job_midway(project, *THREE_NODES, "--partition=spare") as job:
        cluster.run("sbatch", "-p", "urgent", "-N5", "-c32", "-o", "/dev/null", "--wrap", "true")
        wait_until(lambda: recorded_status(project)["state"] == "pending")
    start_now(cluster, job)
    assert_resumed(project, make_project)
    assert [event["cause"] for event in events_named(project, "requeued")] == ["preempted"]


def test_a_users_own_job_saves_and_exits(cluster, project):
    script = REPOSITORY / "slurm" / "examples" / "ingest.sbatch"
    sbatch = ("sbatch", "--parsable", "-N2", "-c2", script)
    with midway(project, cluster.run, *sbatch, cwd=project.root) as job:
        cluster.run("scancel", "--batch", "--signal=USR1", job)
        assert cluster.wait_for_end(job) == "FAILED"
    assert "the work is saved" in (project.root / f"slurm-{job}.out").read_text()
    assert status_of(project, job)["cause"] == "time limit"


@pytest.mark.parametrize("then_killed", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_idle_nodes_are_given_back(cluster, project, make_project, then_killed):
    config = {"tables": [{"name": "visits", "path": "raw/visits.csv"}]}  # One file: one last task.
    project.config(config | {"slurm": {"dynamic_allocation": {"min_executors": 3}}})
    in_last_task = faults(project, kind="stop", at=1, calls="write", path="/drafts")
    job = submit(project, *THREE_NODES, env=in_last_task)
    wait_until(lambda: recorded_status(project).get("spare_hosts"), 60)
    wait_until(lambda: events_named(project, "nodes_released"))
    assert (cluster.job(job, "State"), cluster.job(job, "NumNodes")) == ("RUNNING", "2")
    if then_killed:
        signal_all(ranks_of(project).values(), signal.SIGKILL)

    def has_ended():
        signal_all(ranks_of(project).values(), signal.SIGCONT)
        return recorded_status(project)["state"] != "running"

    wait_until(has_ended, 60)
    project.run("wait")
    causes = [event["cause"] for event in events_named(project, "relaunched")]
    assert causes == ["killed"] * then_killed
    reference = write_visits(make_project("reference"))
    reference.config(config)
    reference.run("run")
    assert project.digests("visits") == reference.digests("visits")


@pytest.mark.slow
def test_a_relaunch_outlasts_a_dead_node_that_slurm_has_not_noticed(cluster, project, make_project):
    with job_midway(project, *THREE_NODES):
        cluster.sandbox("node-kill", "node2")
        signal_all(ranks_of(project).values(), signal.SIGKILL)
    assert_resumed(project, make_project)


@pytest.mark.slow
def test_a_job_whose_script_lost_its_node_frees_the_others(cluster, project):
    write_visits(project, slurm={"max_requeues": 0})
    with job_midway(project, *THREE_NODES) as job:
        wait_until(lambda: processes_of(project, "fairway", "sentinel"))
        cluster.sandbox("node-kill", "node1")
    assert "node failure" in project.run("wait", code=1, timeout=200).stderr
    assert cluster.wait_for_end(job) == "CANCELLED"


@pytest.mark.slow
def test_a_job_whose_script_lost_its_node_is_requeued(cluster, project, make_project):
    with job_midway(project, *THREE_NODES) as job:
        wait_until(lambda: processes_of(project, "fairway", "sentinel"))
        cluster.sandbox("node-kill", "node1")
    wait_until(lambda: cluster.job(job, "State") == "PENDING", 200)
    assert status_of(project)["state"] == "pending"
    start_now(cluster, job)
    assert_resumed(project, make_project)


@pytest.mark.slow
def test_the_time_limit_requeues_the_job(cluster, project, make_project):
    with job_midway(project, *THREE_NODES, "--time=1"):
        wait_until(lambda: recorded_status(project)["state"] == "pending", 90)
    assert status_of(project)["state"] == "pending"
    assert_resumed(project, make_project)
    assert [event["cause"] for event in events_named(project, "requeued")] == ["time limit"]


@pytest.mark.slow
def test_the_time_limit_with_no_warning_requeues_the_job(cluster, project, make_project):
    with job_midway(project, *THREE_NODES, "--time=1", NO_WARNING) as job:
        wait_until(lambda: recorded_status(project)["state"] == "pending", 150)
    start_now(cluster, job)
    assert_resumed(project, make_project)


@pytest.mark.slow
def test_the_time_limit_is_named_when_the_job_could_not_say_so(project):
    write_visits(project, rows=10, slurm={"setup": ["sleep 600"]})
    submit(project, "--time=1", NO_WARNING)
    project.run("wait", code=1, timeout=240)
    assert status_of(project)["cause"] == "time limit"
