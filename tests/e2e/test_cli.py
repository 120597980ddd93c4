"""Help, usage errors and init."""

import re

import pytest


def commands(project):
    listing = project.run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\S+)", listing, re.MULTILINE)


def test_version(project):
    assert re.fullmatch(r"fairway \d+\.\d+\.\d+\n", project.run("--version").stdout)


def test_every_command_has_help_with_examples(project):
    names = commands(project)
    assert {"init", "run", "submit", "status", "wait", "logs", "cancel"} <= set(names)
    for name in names:
        text = project.run(name, "--help").stdout
        assert text.startswith(f"Usage: fairway {name} ")
        assert re.search(rf"Examples:\n.*fairway {name}", text, re.DOTALL)
        assert project.run("help", name).stdout == text


def test_help_says_what_with_spark_does(project):
    text = " ".join(project.run("submit", "-h").stdout.split())
    assert "the job that a Spark cluster would, with no JVM" in text


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "no command given"),
        (["sumbit"], "did you mean `fairway submit`?"),
        (["--config", "x", "run"], "options go after the command"),
        (["run", "--dryrun"], "did you mean --dry-run?"),
        (["run", "--workers"], "--workers needs a value"),
        (["run", "--workers", "0"], '--workers: expected a whole number above 0, not "0"'),
        (["run", "--force=yes"], "--force takes no value"),
        (["run", "--engine", "spark"], "expected local or mpi"),
        (["run", "visits"], 'unexpected argument "visits"'),
        (["run", "--table", "vists"], 'the nearest is "visits"'),
        (["run", "--config", "gone.yaml"], "there is no config file gone.yaml"),
        (["submit", "--mem", "lots"], "--mem: expected a size such as 16G"),
        (["submit", "--time=2h"], "--time: expected a time"),
        (["submit", "--account", "a\nb"], "--account: expected a name"),
        (["submit", "--mem", "1G", "--mem-per-cpu", "1G"], "not both"),
        (["submit", "--with-spark", "--engine", "local"], "--engine is local"),
    ],
)
def test_bad_usage_exits_2(project, args, message):
    project.run("init")
    result = project.run(*args, code=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_a_new_project_runs_as_it_is(make_project):
    project = make_project("a 'new' $project")
    project.run("init", project.root.name, cwd=project.root.parent)
    project.run("run")
    rows = project.rows("visits")
    assert len(rows) == 10
    assert (rows[0]["id"], rows[0]["zip"], rows[0]["state"]) == (1001, "06511", "CT")


@pytest.mark.parametrize(
    "name", ["fairway.yaml", "config/fairway.yaml", "data/raw/visits_NY_2024.csv"]
)
def test_init_overwrites_nothing(project, name):
    mine = project.write(name, "mine")
    assert "already exists" in project.run("init", code=2).stderr
    assert [path for path in project.root.rglob("*") if path.is_file()] == [mine]
    assert mine.read_text() == "mine"


def test_run_with_slurm_is_submit(project):
    project.run("init")
    script = project.run("submit", "--dry-run", "--nodes", "3").stdout
    assert "#SBATCH --nodes=3" in script
    assert project.run("run", "--slurm", "--dry-run", "--slurm-nodes=3").stdout == script


def test_output_that_cannot_be_written_is_a_failure(project):
    with open("/dev/full", "w") as full:
        assert "cannot write" in project.run("--help", stdout=full, code=1).stderr
