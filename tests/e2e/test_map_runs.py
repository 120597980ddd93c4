"""Runs of map over time: detached, interrupted, resumed and retried."""

import os
import signal

import pytest
from cluster import engine_of, recorded_status, signal_all, status_of
from conftest import wait_until
from tasks import both_engines, is_running, lines, udf, view, words_in

GATED = """
    import os, time
    def f(x):
        with open("calls", "a") as file:
            print(x, file=file)
        while x == "5" and not os.path.exists("gate"):
            time.sleep(0.01)
        return x
"""
COUNT = 10


def held_command(project, *options):
    project.write("list.txt", lines(*range(COUNT)))
    return ("map", "--inputs=list.txt", "--max-workers=1", udf(project, GATED), *options)


def await_gate(project):
    """Until the tasks before the gate are in the journal, and the one at it has begun."""
    wait_until(lambda: "5" in words_in(project.root / "calls"))
    wait_until(lambda: len(view(project, "tasks", code=1)) == 5)


def interrupt(project, command, number):
    process = project.start(*command)
    await_gate(project)
    os.killpg(process.pid, number)
    assert project.finish(process, code=None).stdout == ""
    (project.root / "calls").unlink()
    project.write("gate", "")


@pytest.mark.parametrize(
    ("engine", "number"),
    [("local", signal.SIGINT), ("local", signal.SIGKILL), ("mpi", signal.SIGTERM)],
)
def test_an_interrupted_run_resumes_and_a_finished_one_does_not(project, engine, number):
    command = held_command(project, f"--engine={engine}")
    interrupt(project, command, number)
    done = project.run(*command)
    assert done.stdout == lines(*range(COUNT))
    assert "resuming" in done.stderr
    assert words_in(project.root / "calls") == list("56789")
    assert status_of(project)["tasks"]["reused"] == 5
    project.run(*command)
    assert words_in(project.root / "calls") == list("567890123456789")


@pytest.mark.parametrize("change", ["source", "inputs", "force"])
def test_what_has_changed_is_not_resumed(project, change):
    command = held_command(project)
    interrupt(project, command, signal.SIGTERM)
    if change == "source":
        udf(project, GATED.replace("return x", "return x + ''"))
    if change == "inputs":
        project.write("list.txt", lines(*range(COUNT + 1)))
    project.run(*command, *["--force"] * (change == "force"))
    assert words_in(project.root / "calls")[0] == "0"


@pytest.mark.parametrize("changed", ["early", "late", "unused"])
def test_a_changed_import_is_not_resumed(project, changed):
    command = held_command(project)
    source = GATED.replace("os, time", "os, time, early")
    udf(project, source.replace("return x", "import late; return x + early.tag + late.tag"))
    for name in ("early", "late", "unused"):
        project.write(f"{name}.py", "tag = ''")
    interrupt(project, command, signal.SIGTERM)
    project.write(f"{changed}.py", "tag = 'new'")
    done = project.run(*command)
    is_used = changed != "unused"
    assert done.stdout == lines(*(f"{x}{'new' * is_used}" for x in range(COUNT)))
    assert (f"afresh, since {changed}.py has changed" if is_used else "resuming") in done.stderr


def test_an_import_that_changes_during_a_run_is_named(project):
    project.write("helper.py", "")
    function = udf(project, "import helper\ndef f(x): open('helper.py', 'w').write(x)")
    assert "helper.py has changed" in project.run("map", "--inputs=-", function, input="1").stderr


@both_engines
def test_no_collect_cancel_and_retry(project, engine):
    run = project.run(*held_command(project, engine, "--no-collect")).stdout.strip()
    await_gate(project)
    assert status_of(project, run)["state"] == "running"
    assert "still running" in project.run("retry", run, code=2).stderr
    project.run("cancel", run)
    assert status_of(project, run)["state"] == "cancelled"
    assert project.run("results", run, code=1).stdout == lines(*range(5))
    project.write("gate", "")
    project.run("wait", project.run("retry", run, "--no-collect").stdout.strip())
    assert project.run("results", run).stdout == lines(*range(COUNT))
    assert words_in(project.root / "calls") == list("01234556789")


@both_engines
def test_retry_runs_only_the_failed_and_keeps_their_logs(project, engine):
    source = "def f(x):\n    print('%s', x)\n    return 6 // %s"
    function = udf(project, source % ("old", "int(x)"))
    inputs = ("--inputs=-", "--max-retry=0", engine)
    project.run("map", *inputs, function, input=lines(3, 0, 2), code=1)
    for _ in range(2 if "local" in engine else 0):
        assert "alone" not in project.run("retry", code=1).stderr
    udf(project, source % ("new", "1"))
    done = project.run("retry")
    assert done.stdout == lines(2, 6, 3)
    assert "work.py has changed" in done.stderr
    logs = [log["stdout"].strip() for log in view(project, "logs")]
    assert logs == ["old 3", *["old 0"] * (3 if "local" in engine else 1), "new 0", "old 2"]
    assert status_of(project)["tasks"] == {"total": 3, "done": 3, "failed": 0, "reused": 2}


def test_long_tasks_after_tiny_ones_do_not_wait_for_each_other(project):
    function = udf(
        project,
        """
        import os, time
        def f(x):
            other = {"a": "b", "b": "a"}.get(x)
            if other:
                open(x, "w").close()
                while not os.path.exists(other):
                    time.sleep(0.01)
        """,
    )
    inputs = lines(*range(2000), "a", "b", *range(2000))
    project.run("map", "--inputs=-", "--max-workers=2", function, input=inputs, timeout=20)


@both_engines
def test_a_dead_worker_leaves_no_children(project, engine):
    project.write("list.txt", lines(1, 2))
    script = "sleep 100 & echo $! $$ >> pids; wait"
    options = ("--inputs=list.txt", "--max-workers=2", engine)
    process = project.start("map", *options, "--", "sh", "-c", script)
    wait_until(lambda: len(words_in(project.root / "pids")) == 4)
    pids = words_in(project.root / "pids")
    fairways = [*engine_of(project), recorded_status(project)["pid"]]
    for number in (signal.SIGSTOP, signal.SIGKILL):  # So that none sees another die.
        signal_all(fairways, number)
    wait_until(lambda: not any(map(is_running, pids)))
    project.finish(process, code=-signal.SIGKILL)
