"""Jobs on a real Slurm cluster."""

import csv
import re
import shutil

import pytest
from cluster import digests_of_one_worker, status_of, write_visits
from conftest import PROGRAM, REPOSITORY

pytestmark = pytest.mark.slurm

SMALL_MPI = ("--with-spark", "--cpus=2", "--mem=4G")


def test_real_data_through_mpi(cluster, make_project, shared_data):
    stations = shared_data / "fivethirtyeight" / "us-weather-history"
    flights = shared_data / "nycflights13" / "weather.csv"
    tables = [
        {
            "name": "stations",
            "path": str(stations / "*.csv"),
            "naming_pattern": r"(?P<station>[A-Z]{4})\.csv",
            "partition_by": ["station"],
        },
        {"name": "flights", "path": str(flights), "partition_by": ["origin"]},
    ]
    here, there = make_project("here"), cluster.enter(make_project("there"))
    for project in (here, there):
        project.config({"tables": tables})
    here.run("run")
    job = there.run("submit", *SMALL_MPI, "--nodes=5", "--wait").stdout.strip()

    assert status_of(there, job)["workers"]["allocated"] == 10
    for table in ("stations", "flights"):
        assert there.digests(table) == here.digests(table)
    with flights.open() as file:
        expected = [(row["origin"], row["temp"]) for row in csv.DictReader(file)]
    assert [(row["origin"], row["temp"]) for row in there.rows("flights")] == [
        (origin, None if temp == "NA" else float(temp)) for origin, temp in expected
    ]


def test_scales_to_150_workers_and_down(cluster, project, make_project):
    write_visits(cluster.enter(project), split_size_mb=0.002)
    sizes = ("--slurm-nodes=5", "--slurm-cpus=32", "--slurm-mem=100G")
    project.run("submit", "--with-spark", *sizes, "--wait", timeout=300)

    status = status_of(project)
    assert status["tasks"]["total"] > 3000
    assert status["workers"]["allocated"] == status["workers"]["peak_active"] == 150
    active = [point["active"] for point in status["scaling"]]
    assert active[0] == 5
    assert min(active[active.index(150) :]) < 150
    assert project.digests("visits") == digests_of_one_worker(make_project, split_size_mb=0.002)


@pytest.mark.parametrize("name", ['it\'s a "$HOME" 100%j #1 `id` é', "back\\slash %j"])
def test_awkward_folder_names(cluster, make_project, name):
    project = write_visits(cluster.enter(make_project(name)), rows=100)
    comment = "a \"b\" 'c' \\ $d #e"
    job = project.run("submit", *SMALL_MPI, "--wait", f"--slurm-arg=--comment={comment}").stdout
    assert cluster.job(job.strip(), "Comment") == comment
    assert len(project.rows("visits")) == 100
    assert "visits" in project.run("logs").stdout

    # The script of a dry run works on its own, from any folder.
    write_visits(project, rows=200)
    script = project.run("submit", "--dry-run", *SMALL_MPI).stdout
    assert cluster.wait_for_end(cluster.run("sbatch", "--parsable", input=script)) == "COMPLETED"
    assert len(project.rows("visits")) == 200


def test_the_job_runs_the_config_as_submitted(cluster, project):
    write_visits(cluster.enter(project), rows=100, slurm={"setup": ["echo set up in $PWD"]})
    job = project.run("submit", "--slurm-arg=--hold").stdout.strip()
    project.config("tables: [")
    assert status_of(project, job)["state"] == "pending"
    assert "hold" in project.run("status").stdout

    cluster.run("scontrol", "release", job)
    project.run("wait", job)
    status = status_of(project)
    assert (status["state"], status["slurm_job_id"]) == ("succeeded", int(job))
    assert status["workers"]["allocated"] <= 4
    assert len(project.rows("visits")) == 100
    assert f"set up in {project.root}" in project.run("logs", "--follow", job).stdout


def test_bad_data_exits_115_and_is_reported_once(cluster, project):
    write_visits(cluster.enter(project), rows=10)
    project.write("raw/visits.csv", "id,site\n1,a\n2,b,c\n")
    done = project.run("submit", *SMALL_MPI, "--wait", code=115)
    assert done.stderr.count("visits.csv:3") == 1
    assert not project.table_dir("visits").exists()


def test_a_failed_setup_line_is_explained(cluster, project):
    write_visits(cluster.enter(project), rows=10, slurm={"setup": ["no-such-module load"]})
    done = project.run("submit", "--wait", code=1)
    assert "no-such-module" in done.stderr
    assert "before fairway started" in done.stderr


def test_requests_are_checked_against_the_partition(cluster, project):
    write_visits(cluster.enter(project), rows=10)
    done = project.run("submit", "--with-spark", "--partition=small", "--slurm-arg=--hold")
    assert re.search(r"CPUs per node +8 .*cut from 32 to fit partition small", done.stderr)
    job = done.stdout.strip()
    asked = [cluster.job(job, field) for field in ("NumCPUs", "MinMemory", "TimeLimit")]
    assert asked == ["16", "8G", "2:00:00"]

    for flag, words in [
        ("--nodes=4", "at most 3"),
        ("--cpus=9", "at most 8"),
        ("--mem=9G", "at most 8G"),
        ("--time=3:00:00", "at most 02:00:00"),
        ("--partition=huge", "main, small"),
    ]:
        assert words in project.run("submit", "--partition=small", flag, code=2).stderr
    assert cluster.run("squeue", "-h", "-o", "%i") == job


def test_an_interactive_allocation(cluster, project):
    write_visits(cluster.enter(project), rows=100)
    project.launcher += ["salloc", "--nodes=2", "--ntasks-per-node=2"]
    project.run("run", "--engine=mpi")
    assert status_of(cluster.enter(project))["workers"]["allocated"] == 4
    assert len(project.rows("visits")) == 100


def test_mpirun_as_the_launcher(cluster, project):
    write_visits(cluster.enter(project), rows=100, slurm={"launcher": ["mpirun"]})
    project.run("submit", *SMALL_MPI, "--wait")
    assert len(project.rows("visits")) == 100


def test_a_build_without_libslurm(cluster, project, tmp_path):
    (tmp_path / "bin").mkdir()
    program = shutil.copy(PROGRAM, tmp_path / "bin")
    write_visits(project, rows=10)
    cluster.run(program, "submit", "--wait", cwd=project.root)
    assert len(project.rows("visits")) == 10
    job = cluster.run(program, "submit", "--slurm-arg=--hold", cwd=project.root)
    cluster.run(program, "cancel", cwd=project.root)
    assert cluster.job(job, "State") == "CANCELLED"


def test_a_dead_controller_is_said_within_seconds(cluster, project):
    write_visits(cluster.enter(project), rows=10).run("submit", "--slurm-arg=--hold")
    cluster.kill_controller()
    status, submit = project.start("status"), project.start("submit")
    assert "controller did not answer within 5 s" in project.finish(submit, code=1).stderr
    assert "controller did not answer" in project.finish(status).stdout


@pytest.mark.parametrize(
    ("example", "args", "workers"),
    [("ingest.sbatch", [], 4), ("pipeline.sbatch", ["touch", "analysed"], None)],
)
def test_a_users_own_script(cluster, project, example, args, workers):
    write_visits(cluster.enter(project), rows=100)
    script = REPOSITORY / "slurm" / "examples" / example
    sizes = ["--nodes=2", "--cpus-per-task=2"] if workers else []
    job = cluster.run("sbatch", "--parsable", *sizes, script, *args, cwd=project.root)
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert len(project.rows("visits")) == 100
    status = status_of(project, job)
    assert status["state"] == "succeeded"
    assert status["workers"]["allocated"] == workers or (project.root / "analysed").exists()
