"""The job script and its sizes, as `submit --dry-run` gives them with no Slurm."""

import re
import subprocess

import pytest
from cluster import write_visits


@pytest.fixture
def project(project):
    project.env["SLURM_CONF"] = str(project.root / "absent.conf")
    return write_visits(project, rows=10)


def directives(script):
    return dict(re.findall(r"^#SBATCH --([\w-]+)=?(.*)$", script, re.MULTILINE))


def sizes(script):
    found = directives(script)
    return [found.get(name) for name in ("nodes", "cpus-per-task", "mem", "time")]


@pytest.mark.parametrize(
    ("flags", "expected", "engine"),
    [
        ([], ["1", "4", "16G", "24:00:00"], "local"),
        (["--with-spark"], ["2", "32", "200G", "24:00:00"], "mpi"),
        (["--nodes", "3"], ["3", "32", "200G", "24:00:00"], "mpi"),
        (["--cpus=8", "--mem=1500M", "--time=2-0"], ["1", "8", "1500M", "48:00:00"], "local"),
        (["--mem-per-cpu", "2G"], ["1", "4", None, "24:00:00"], "local"),
    ],
)
def test_defaults_and_fallbacks(project, flags, expected, engine):
    script = project.run("submit", "--dry-run", *flags).stdout
    assert script.startswith("#!/bin/bash\n")
    assert sizes(script) == expected
    assert f"run --engine={engine}" in script
    assert not (project.root / ".fairway").exists()


def test_each_size_names_its_origin(project):
    site = project.write("site.yml", "slurm: {nodes: 9, cpus_per_node: 9, mem_per_node: 9G}\n")
    write_visits(project, rows=10, slurm={"nodes": 4, "cpus_per_node": 6})
    done = project.run("submit", "--dry-run", "--nodes=5", env={"FAIRWAY_SITE_CONFIG": site})
    assert sizes(done.stdout) == ["5", "6", "9G", "24:00:00"]
    for line in (
        r"nodes +5 +\(flag --slurm-nodes\)",
        r"CPUs per node +6 +\(config, slurm.cpus_per_node\)",
        r"memory per node +9G +\(site config",
        r"time limit +24:00:00 +\(fallback",
        r"max_requeues +3 +\(default\)",
    ):
        assert re.search(line, done.stderr), done.stderr


def test_the_script_is_short_and_clean(project):
    write_visits(project, rows=10, slurm={"setup": ["module load openmpi"], "account": "lab"})
    script = project.run("submit", "--dry-run", "--slurm-arg=--comment=a 'b' # c").stdout
    assert directives(script)["account"] == "lab"
    assert directives(script)["comment"] == "\"a 'b' # c\""
    assert "\nmodule load openmpi\n" in script
    assert len(script.splitlines()) < 40
    subprocess.run(["shellcheck", "-"], input=script, text=True, check=True)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--slurm-arg=--nodes=3"], "--slurm-nodes"),
        (["--slurm-arg=-t5"], "--slurm-time"),
        (["--slurm-arg=--comment=a\ntouch b"], "line break"),
        (["--slurm-arg=exclusive"], "not an sbatch option"),
        (["--engine=local", "--nodes=2"], "one node"),
    ],
)
def test_bad_requests_are_refused(project, flags, words):
    done = project.run("submit", "--dry-run", *flags, code=2)
    assert words in done.stderr
    assert done.stdout == ""


def test_sizes_need_a_job(project):
    assert "--slurm" in project.run("run", "--nodes=2", code=2).stderr


def test_no_slurm_is_said_at_once(project):
    done = project.run("submit", code=1, timeout=5)
    assert "absent.conf" in done.stderr
    assert "fairway run" in done.stderr


def test_a_login_node_is_spared(project):
    site = project.write("site.yml", "slurm: {login_node_workers: 1}\n")
    login = {"SLURM_CONF": project.write("slurm.conf", ""), "FAIRWAY_SITE_CONFIG": site}
    assert "login node, using at most 1 worker" in project.run("run", env=login).stderr
    assert '"allocated": 1,' in project.run("status", "--json").stdout
    assert "login node" not in project.run("run", "--force", "--workers=3", env=login).stderr
    assert '"allocated": 3,' in project.run("status", "--json").stdout
    assert "login node" not in project.run("run", "--force").stderr
