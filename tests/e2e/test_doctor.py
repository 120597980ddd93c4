"""fairway doctor, on a laptop and on a cluster with one fault at a time."""

import re
import subprocess

import pytest
from cluster import status_of
from conftest import BUILD


def doctor(project, *args, code=0, **options):
    """{check: (its word, the rest of its lines)}. Every failure and note must have a fix."""
    output = project.run("doctor", *args, code=code, **options).stdout
    rows = re.findall(r"^(\S+) +(\S+) +(.*\n(?: .*\n)*)", output, re.MULTILINE)
    assert all("fix: " in text for word, _, text in rows if word in ("FAIL", "note")), output
    return {name: (word, text) for word, name, text in rows}


def failures(found):
    return {name: text for name, (word, text) in found.items() if word == "FAIL"}


@pytest.fixture
def on_cluster(project, cluster):
    project.run("init")
    return cluster.enter(project)


def test_a_machine_without_slurm_is_healthy_and_left_as_it_was(project):
    project.run("init")
    before = sorted(project.root.rglob("*"))
    found = doctor(project)
    assert {found[name][0] for name in ("config", "folders", "DuckDB", "Python", "MPI")} == {"ok"}
    assert sorted(project.root.rglob("*")) == before


def test_a_broken_site_config_is_named_and_the_other_checks_go_on(project):
    site = project.write("site.yml", "slurm:\n  partiton: day\n")
    found = doctor(project, code=1, env={"FAIRWAY_SITE_CONFIG": site})
    assert "site.yml:2" in failures(found)["config"]
    assert found["Python"][0] == "ok"


def test_a_folder_that_cannot_be_written(project):
    project.config(
        {"storage": {"temp": "/proc/sys/fw"}, "tables": [{"name": "t", "path": "t.csv"}]}
    )
    assert "cannot write to /proc/sys/fw" in failures(doctor(project, code=1))["folders"]


def test_python_faults(project):
    assert "gone" in failures(doctor(project, code=1, env={"FAIRWAY_PYTHON": "gone"}))["Python"]
    project.write("broken/pyarrow.py", "raise ImportError")
    word, text = doctor(project, env={"PYTHONPATH": project.root / "broken"})["Python"]
    assert word == "note"
    assert "lacks pyarrow" in text


def test_launch_fails_where_slurm_cannot_be_reached(project):
    found = doctor(project, "--launch", code=1, env={"SLURM_CONF": project.root / "gone.conf"})
    assert set(failures(found)) == {"Slurm", "launch"}


@pytest.mark.slurm
def test_a_healthy_cluster_passes_every_check(on_cluster):
    found = doctor(on_cluster, "--launch")
    assert {word for word, _ in found.values()} == {"ok"}
    assert status_of(on_cluster)["workers"]["allocated"] == 2
    assert not list(on_cluster.root.rglob(".doctor-*"))


@pytest.mark.slurm
def test_output_that_only_the_login_node_sees(on_cluster, cluster):
    private = on_cluster.root / "data" / "processed"
    private.mkdir()
    cluster.run("mount", "-t", "tmpfs", "none", private)
    failed = failures(doctor(on_cluster, "--launch", code=1))
    assert set(failed) == {"launch"}
    assert f"cannot see what this host writes in {private}" in failed["launch"]


@pytest.mark.slurm
def test_faults_in_the_sites_config(on_cluster):
    def failed(text, *args):
        site = on_cluster.write("site.yml", text)
        return failures(doctor(on_cluster, *args, code=1, env={"FAIRWAY_SITE_CONFIG": site}))

    assert "no --mpi=pmix_v1" in failed("launcher: srun --mpi=pmix_v1")["PMIx"]
    assert "one of: main" in failed("partition: day")["sizes"]
    assert "a setup line may have failed" in failed("setup: ['false']", "--launch")["launch"]


@pytest.mark.slurm
def test_libraries_that_no_longer_load(on_cluster):
    for helper, library in (("fairway-slurm", "libslurm"), ("fairway-mpi", "libmpi")):
        needs = subprocess.check_output(["ldd", BUILD / "libexec/fairway" / helper], text=True)
        on_cluster.write("lib/" + re.search(rf"{library}\.so\S*", needs)[0], "")
    failed = failures(doctor(on_cluster, code=1, env={"LD_LIBRARY_PATH": on_cluster.root / "lib"}))
    assert set(failed) == {"libslurm", "MPI"}
    assert "build fairway again" in failed["libslurm"]


@pytest.mark.slurm
def test_a_dead_controller(on_cluster, cluster):
    cluster.kill_controller()
    assert "scontrol ping" in failures(doctor(on_cluster, code=1))["Slurm"]
