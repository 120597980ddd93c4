"""How many tasks and jobs each service level allows, and what it asks of Slurm."""

import os
import re
import signal

import pytest
from cluster import status_of
from conftest import wait_until
from tasks import udf, words_in

SITE = "service_levels: {low: {workers: 3}, BULK: {workers: 40, jobs: 1, qos: scavenge}}"
HOLD = """
    import os, time
    def f(name):
        with open("started", "a") as file:
            print(name, file=file)
        while not os.path.exists("gate"):
            time.sleep(0.01)
"""
# No call returns until so many processes are in one.
MEET = """
    import glob, os, time
    def f(i, workers):
        open(f"pid-{os.getpid()}", "w").close()
        while len(glob.glob("pid-*")) < workers:
            time.sleep(0.01)
        return os.getpid()
"""


def with_site(project, text=SITE):
    project.env["FAIRWAY_SITE_CONFIG"] = project.write("site.yaml", text)
    return project


@pytest.mark.parametrize(
    ("args", "workers"),
    [
        (["--parallel=false"], 1),
        (["--parallel=none", "--service=HIGH"], 1),
        (["--parallel=0"], 1),
        (["--parallel=true"], 2),
        (["--parallel=3", "--service=medium"], 3),
        (["--parallel=5", "--service=MEDIUM"], 4),
        (["--service=HIGH"], 8),
    ],
)
def test_parallel_is_capped_by_the_level(project, args, workers):
    function = (udf(project, MEET), f"--param=workers={workers}")
    done = project.run("apply", "index", "--times=9", "--format=csv", *function, *args)
    assert len({line.split(",")[1] for line in done.stdout.split()[1:]}) == workers
    assert status_of(project)["workers"]["allocated"] == workers
    assert status_of(project)["tasks"]["total"] == 9
    assert ("cut to 4" in done.stderr) == ("--parallel=5" in args)


def test_a_level_admits_so_many_jobs_and_a_dead_one_frees_its_place(project):
    function = udf(project, HOLD)

    def start(name):
        return project.start("apply", "once", "--service=HIGH", function, f"--param=name={name}")

    first, second = start("a"), start("b")
    wait_until(lambda: len(words_in(project.root / "started")) == 2)
    third = start("c")
    assert "admits 2 of your jobs" in third.stderr.readline()
    assert "c" not in words_in(project.root / "started")
    os.killpg(first.pid, signal.SIGKILL)
    project.finish(first, code=-signal.SIGKILL)
    wait_until(lambda: "c" in words_in(project.root / "started"))
    project.write("gate", "")
    project.finish(second)
    project.finish(third)


@pytest.mark.parametrize(
    ("args", "nodes", "cpus", "qos"),
    [
        (["--with-spark"], 2, 32, None),
        (["--with-spark", "--service=LOW"], 1, 3, None),
        (["--service=HIGH"], 1, 8, None),
        (["--service=HIGH", "--nodes=5", "--cpus=4"], 2, 4, None),
        (["--service=BULK", "--nodes=5"], 2, 20, "scavenge"),
        (["--service=BULK", "--cpus=6", "--qos=mine"], 1, 6, "mine"),
    ],
)
def test_naming_a_level_shrinks_a_slurm_request(project, args, nodes, cpus, qos):
    dry = ("apply", "once", udf(project, "f = print"), "--slurm", "--dry-run")
    script = with_site(project).run(*dry, *args).stdout
    asked = dict(re.findall(r"^#SBATCH --([\w-]+)=(.*)", script, re.MULTILINE))
    assert int(asked["nodes"]) == nodes
    assert int(asked.get("ntasks-per-node", 1)) * int(asked.get("cpus-per-task", 1)) == cpus
    assert asked.get("qos") == qos
    assert not list(project.root.glob(".fairway/*/*"))


def test_only_the_site_sets_levels_and_it_is_checked(project):
    once = ("apply", "once", udf(project, "f = print"))
    project.write("config/spark.yaml", SITE)
    errors = with_site(project, "service_levels: {../x: {workers: 1}}").run(*once, code=2).stderr
    for words in ("only the site's config", "a level's name", "needs both workers and jobs"):
        assert words in errors
