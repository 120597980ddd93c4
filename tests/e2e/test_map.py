"""fairway map: inputs, commands, functions and failures."""

import gzip
import json
import os

import pytest
from cluster import status_of
from conftest import wait_until
from tasks import both_engines, is_running, lines, mpi_command, udf, view, words_in


def run_map(project, inputs, *args, **options):
    return project.run("map", "--inputs", "-", *args, input=inputs, **options)


@both_engines
def test_results_come_in_input_order(project, engine):
    script = "sleep 0.0$((4 - $1)); echo out $1; echo err $1 >&2"
    command = ("--max-workers=3", "--", "sh", "-c", script, "sh", "{}")
    done = run_map(project, lines(1, 2, 3, 4), engine, *command)
    assert done.stdout == lines("out 1", "out 2", "out 3", "out 4")
    assert lines("err 1", "err 2", "err 3", "err 4") in done.stderr
    assert project.run("results").stdout == done.stdout
    assert status_of(project)["tasks"] == {"total": 4, "done": 4, "failed": 0, "reused": 0}


def test_an_input_is_one_argument_and_never_code(project):
    odd = ["a b", "$(touch made)", "*", "it's", "{}", "é;ls", "-n"]
    text = "\ufeff" + "\r\n\r\n".join(odd)
    done = run_map(project, text, "--", "printf", "[%s|%s|%s]\n", "{}", "x{}y", "{{}}${a}{b}")
    assert done.stdout == lines(*(f"[{word}|x{word}y|{{}}${{a}}{{b}}]" for word in odd))
    assert not (project.root / "made").exists()
    assert run_map(project, "a b\n", "--", "printf", "[%s]").stdout == "[a b]"
    assert run_map(project, "a\rb\r", "--", "printf", "[%s]").stdout == "[a][b]"
    assert run_map(project, "", "--", "false").stdout == ""


def test_parts_of_a_path(project):
    inputs = lines("a b/c.tar.gz", "d.e/f", ".rc", "/g.h")
    assert run_map(project, inputs, "--", "echo", "{.}|{/}|{//}|{/.}|{{.}}").stdout == lines(
        "a b/c.tar|c.tar.gz|a b|c.tar|{.}",
        "d.e/f|f|d.e|f|{.}",
        ".rc|.rc|.|.rc|{.}",
        "/g|g.h|/|g|{.}",
    )


def test_csv_fields_are_text_to_commands_and_typed_for_functions(project):
    rows = 'zip,n,full name,x,ok\n02134,1,"A, ""B""",1.50,true\n10001,NA,,2,FALSE\n'
    project.write("rows.csv.gz", gzip.compress(rows.encode()))
    done = project.run("map", "--inputs=rows.csv.gz", "--", "echo", "{zip}:{full name}:{x}")
    assert done.stdout == lines('02134:A, "B":1.50', "10001::2")
    function = udf(project, "def f(**row): return repr(list(row.values()))")
    done = run_map(project, rows, "--input-format=csv", function, "--param=k=v", "--param=j=[1]")
    assert done.stdout == lines(
        ["v", [1], "02134", 1, 'A, "B"', 1.5, True], ["v", [1], "10001", None, None, 2.0, False]
    )


def test_json_lines(project):
    project.write("in.jsonl", '{"a": 0.1, "b": "x y"}\n \n{"a": [1], "b": null}\n')
    done = project.run("map", "--inputs=in.jsonl", "--", "echo", "{a}|{b}")
    assert done.stdout == lines("0.1|x y", "[1]|")
    project.write("in.json", ' {"a":1.10 ,"é:" : [0.1,"}"], "b":12345678901234567890123}\n')
    done = project.run("map", "--inputs=in.json", "--", "echo", "{a}|{é:}|{b}")
    assert done.stdout == lines('1.10|[0.1,"}"]|12345678901234567890123')
    function = udf(project, "def f(a, b=0, c=0): return {'got': [a, b, c]}")
    text = '{"a": 123456789012345678901234567890, "b": null}\n"whole"\n'
    done = run_map(project, text, "--input-format=jsonl", function, '--params={"c": 2}')
    assert list(map(json.loads, done.stdout.splitlines())) == [
        {"got": [123456789012345678901234567890, None, 2]},
        {"got": ["whole", 0, 2]},
    ]


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ('["a b", 1.10, [2], 3]', ["a b", "1.10", "[2]", 3]),
        ('\ufeff\n[\r\n  "é",\r\n  true\r\n]\r\n', ["é", "true"]),
        ("[1]\n[2]\n", ["[1]", "[2]"]),
        ("[]", []),
    ],
)
def test_a_json_array_gives_its_elements(project, text, printed):
    project.write("in.json", text)
    assert project.run("map", "--inputs=in.json", "--", "echo").stdout == lines(*printed)


def test_every_task_starts_in_the_same_folder(project):
    function = udf(project, "import os\ndef f(x): os.mkdir(x), os.chdir(x)")
    run_map(project, lines("a", "b"), "--max-workers=1", function)
    assert (project.root / "b").is_dir()


@pytest.mark.parametrize(
    ("text", "args", "message"),
    [
        ("a,b\n1,2\n", ["--input-format=csv", "--", "touch", "{c}"], "stdin:2: the input has no"),
        ("a,b\n1,2\n1,2,3\n", ["--input-format=csv", "--", "touch", "{a}"], "stdin:3: "),
        ("a,b\n1,2\n1,2,3\n", ["--input-format=csv", "--", "touch"], "one line of names"),
        ('{"a": 1}\n{oops\n', ["--input-format=jsonl", "--", "touch", "{a}"], "stdin:2: this is"),
        ("[\n1,\n2,,\n3]", ["--input-format=json", "--", "touch"], "stdin:3: this is not JSON"),
        ("1\na\0b\n", ["--", "touch"], "stdin:2: this is not text"),
        ("1\n", ["--", "touch {}"], "no shell reads the command"),
        ("1\n", [], "either a command"),
        ("1\n", ["--udf=work.py"], "FILE.py:NAME"),
        ("1\n", ["--udf=absent.py:f"], "absent.py"),
        ("1\n", ["--udf=work.py:g"], "no function named 'g'"),
        ("1\n", ["--timeout=0", "--", "touch"], "seconds above 0"),
        ("1\n", ["--format=yaml", "--", "touch"], "no format"),
    ],
)
def test_mistakes_are_refused_before_any_task_runs(project, text, args, message):
    udf(project, "def f(x): open(x, 'w')")
    assert message in run_map(project, text, *args, code=2).stderr
    assert not (project.root / "1").exists()


@both_engines
def test_failures_hide_no_other_result(project, engine):
    function = udf(
        project,
        """
        import os, signal, sys, time
        with open("loads", "a") as file:
            print(os.getpid(), file=file)

        def f(x):
            print("from", x)
            os.write(1, b"\\0" * 40)
            if x == "raise": return 1 / 0
            if x == "exit": sys.exit(0)
            if x == "quit": os._exit(0)
            if x == "crash": os.kill(os.getpid(), signal.SIGKILL)
            if x == "hang": time.sleep(100)
            if x == "fork": os.fork()
            if x == "stdin": return repr(sys.stdin.read())
            return x
        """,
    )
    inputs = lines("a", "raise", "exit", "b", "quit", "crash", "hang", "fork", "stdin", "c")
    options = ("--max-workers=1", "--max-retry=0", "--timeout=1")
    done = run_map(project, inputs, engine, function, *options, code=1)
    assert done.stdout == lines("a", "b", "fork", "''", "c")
    assert '5 of 10 tasks failed; the first is task 2 ("raise"): ZeroDivisionError' in done.stderr
    assert "return 1 / 0" in done.stderr
    assert "fairway_runner" not in done.stderr
    assert [task["error"] for task in view(project, "tasks", code=1) if task["error"]] == [
        "ZeroDivisionError: division by zero",
        "SystemExit: 0",
        "Python exited with code 0",
        "Python was killed by signal 9 (Killed)",
        "timed out after 1 s",
    ]
    logs = view(project, "logs", code=1)
    assert [log["stdout"] for log in logs] == [f"from {x}\n" + "\0" * 40 for x in inputs.split()]
    assert len(words_in(project.root / "loads")) == 4
    status = status_of(project)
    assert (status["state"], status["tasks"]["done"], status["tasks"]["failed"]) == ("failed", 5, 5)


def test_a_function_that_cannot_load_ends_the_run(project):
    done = run_map(project, lines(*range(100)), udf(project, "import no_such_thing"), code=1)
    assert "cannot load the function: ModuleNotFoundError" in done.stderr
    done = run_map(project, "1\n", "--udf=work.py:f", env={"FAIRWAY_PYTHON": "absent"}, code=1)
    assert "FAIRWAY_PYTHON" in done.stderr


def test_a_task_is_tried_three_times(project):
    script = "echo . >> $1; test $(wc -l < $1) -ge $1"
    run_map(project, lines(1, 3, 4), "--", "sh", "-c", script, "sh", code=1)
    tasks = view(project, "tasks", code=1)
    assert [(task["attempts"], task["error"]) for task in tasks] == [
        (1, None),
        (3, None),
        (3, "exited with code 1"),
    ]
    assert "cannot run absent" in run_map(project, "1\n", "--", "absent", code=1).stderr


def test_timeout_ends_the_whole_process_group(project):
    script = "trap '' TERM; sleep 100 & echo $! $$ > pids; echo partial; wait"
    options = ("--timeout=1", "--max-retry=0")
    done = run_map(project, "1\n", *options, "--", "sh", "-c", script, code=1)
    assert "timed out after 1 s" in done.stderr
    assert done.stdout == "partial\n"
    pids = words_in(project.root / "pids")
    assert len(pids) == 2
    wait_until(lambda: not any(map(is_running, pids)))


def test_debug_runs_the_first_input_with_our_streams(project):
    project.write("list.txt", lines("a", "b"))
    function = udf(project, "def f(x): return x + input()")
    debug = ("map", "--inputs=list.txt", "--debug")
    assert project.run(*debug, function, input="typed\n").stdout == "atyped\n"
    assert "EOFError" in project.run(*debug, function, input="", code=1).stderr
    assert project.run(*debug, "--", "echo").stdout == "a\n"
    assert not list(project.root.glob(".fairway/*/*"))


@both_engines
def test_a_task_may_use_mpi(project, engine):
    mpirun = mpi_command(project)
    assert run_map(project, lines(2, 3), engine, "--", *mpirun).stdout == lines(2, 3)


def peak_memory(project, *args):
    """Runs fairway with stdout in the file out. Returns the MiB of its largest process."""
    timer = [*project.launcher, "python3", "-c", MEASURE]
    before, project.launcher = project.launcher, timer
    with (project.root / "out").open("w") as out:
        done = project.run(*args, stdout=out, timeout=300, env={"ASAN_OPTIONS": NO_QUARANTINE})
    project.launcher = before
    return int(done.stderr.split()[-1]) / 1024


NO_QUARANTINE = "quarantine_size_mb=1"
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"""


def test_long_output_is_whole_and_not_held_in_memory(project):
    project.write("list.txt", lines(1))
    base = peak_memory(project, "map", "--inputs=list.txt", "--", "head", "/dev/zero", "-c")
    sizes = [100 << 20, 3, 300_000, 300_001]
    project.write("list.txt", lines(*sizes))
    command = ("--max-workers=1", "--", "sh", "-c", "yes $1 | head -c $1", "sh")
    assert peak_memory(project, "map", "--inputs=list.txt", *command) < base + 40
    with (project.root / "out").open("rb") as out:
        out.seek(sizes[0])
        assert out.read() == b"".join((b"%d\n" % n * n)[:n] for n in sizes[1:])
    assert len(list(project.root.glob(".fairway/work/*/spool-*"))) == 1


@pytest.mark.parametrize("count", [20_000, pytest.param(1_000_000, marks=pytest.mark.slow)])
@both_engines
def test_many_trivial_tasks_take_few_files_and_little_memory(project, engine, count):
    project.write("list.txt", lines(*range(count)))
    function = udf(project, "def f(x): return int(x) * 2")
    peak = peak_memory(project, "map", "--inputs=list.txt", engine, function)
    assert (project.root / "out").read_text() == lines(*range(0, 2 * count, 2))
    assert sum(len(files) for _, _, files in os.walk(project.root / ".fairway")) < 12
    if "san" not in os.environ.get("FAIRWAY_BUILD", ""):
        assert peak < 64
