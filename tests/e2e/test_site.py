"""The site's config: its example, and its limits."""

import re

import pytest
from conftest import REPOSITORY

LIMITS = "limits: {nodes: 3, cpus_per_node: 8, mem_per_node: 32G, time: '02:00:00'}\n"


@pytest.fixture
def limited(project):
    project.run("init")
    project.env["FAIRWAY_SITE_CONFIG"] = project.write("site.yml", LIMITS)
    return project


def test_the_example_loads_and_reaches_the_job_script(project):
    project.run("init")
    project.env["FAIRWAY_SITE_CONFIG"] = REPOSITORY / "configs" / "site.yaml"
    script = project.run("submit", "--dry-run").stdout
    for line in ("--partition=day", "--cpus-per-task=48", "--constraint=ib", "module load OpenMPI"):
        assert line in script
    assert "limits.nodes" in project.run("submit", "--dry-run", "--nodes=17", code=2).stderr


@pytest.mark.parametrize(
    ("args", "limit"),
    [
        (["--nodes=4"], "limits.nodes: at most 3"),
        (["--cpus=9"], "limits.cpus_per_node: at most 8"),
        (["--mem=33G"], "limits.mem_per_node: at most 32G"),
        (["--mem=0"], "limits.mem_per_node: at most 32G"),
        (["--cpus=8", "--mem-per-cpu=5G"], "limits.mem_per_node: at most 4G"),
        (["--time=121"], "limits.time: at most 02:00:00"),
    ],
)
def test_a_request_past_a_limit_is_refused(limited, args, limit):
    done = limited.run("submit", "--dry-run", *args, code=2)
    assert limit in done.stderr
    assert done.stdout == ""


def test_defaults_are_cut_to_the_limits(limited):
    done = limited.run("submit", "--dry-run", "--nodes=3")
    for option in ("nodes=3", "cpus-per-task=8", "mem=32G", "time=02:00:00"):
        assert f"#SBATCH --{option}\n" in done.stdout
    assert re.search(r"cut from 200G to fit the site's limits\.mem_per_node", done.stderr)


def test_a_project_cannot_raise_the_limits(limited):
    limited.write("config/spark.yaml", "nodes: 9\n")
    assert "limits.nodes" in limited.run("submit", "--dry-run", code=2).stderr
    limited.write("config/spark.yaml", "limits: {nodes: 9}\n")
    assert "only the site's config" in limited.run("submit", "--dry-run", code=2).stderr


def test_workers_on_a_login_node_have_a_limit(limited):
    limited.write("site.yml", "limits: {login_node_workers: 1}\n")
    limited.env["SLURM_CONF"] = limited.write("slurm.conf", "")
    refusal = limited.run("run", "--workers=2", code=2).stderr
    assert "limits.login_node_workers: at most 1" in refusal
    assert "at most 1 worker:" in limited.run("run").stderr
