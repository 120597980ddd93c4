"""The Python package. Each script runs as __main__ of a new interpreter, as a notebook does."""

import shutil
import subprocess
import sys
import textwrap

import pytest
from conftest import REPOSITORY

PRELUDE = "import os, time, fairway, pandas as pd, pytest\n"
engines = pytest.mark.parametrize(
    "engine", ["local", "mpi", pytest.param("remote", marks=pytest.mark.slurm)]
)


def python(project, script, engine="local", path=REPOSITORY / "python"):
    """ON stands for the arguments that choose the engine."""
    place = {"engine": engine} | ({"cpus": 2, "mem": "1G"} if engine == "remote" else {})
    done = subprocess.run(
        [*project.launcher, sys.executable, "-"],
        input=f"{PRELUDE}ON = {place}\n{textwrap.dedent(script)}",
        cwd=project.root,
        env=project.env | {"PYTHONPATH": str(path)},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture
def placed(project, engine, request):
    return request.getfixturevalue("cluster").enter(project) if engine == "remote" else project


def test_submit(project):
    project.write("helper.py", "def double(x): return 2 * x")
    done = python(
        project,
        """
        from helper import double
        class Box:
            def __init__(self, x): self.x = x

        frame = fairway.submit(lambda x, k: print("saw", x) or double(x) + k, [3, 1], k=10)
        assert frame.index.name == "input" and frame.value.to_dict() == {3: 16, 1: 12}
        frame = fairway.submit(lambda a, b: {"sum": a + b}, [{"a": 1, "b": 2}, {"a": 3, "b": 4}])
        assert frame["sum"].to_dict() == {(1, 2): 3, (3, 4): 7}
        rows = pd.DataFrame({"a": [1, 2], "time": ["x", "y"]}, index=["p", "q"])
        frame = fairway.submit(lambda a, time: time * a, rows)
        assert frame.value.to_dict() == {"p": "x", "q": "yy"}
        [box] = fairway.submit(lambda box: Box([box.x]), [Box(1)]).value
        assert type(box) is Box and box.x == [1]
        frame = fairway.submit(lambda _: os.getpid(), [7, 8], debug_mode=True)
        assert frame.value.to_dict() == {7: os.getpid()}
        assert fairway.submit(double, []).empty
        frame = fairway.submit(lambda x: pd.Series({"x": x}, dtype=object), [2**60 + 1, 0.5])
        assert list(frame.x) == list(frame.index) == [2**60 + 1, 0.5]

        with pytest.raises(fairway.TaskError, match="(?s)for 0 failed: ZeroDivision.*Traceback"):
            fairway.submit(lambda x: 1 // x, [1, 0])
        frame = fairway.submit(lambda x: (2**60 + 1) // x, [1, 0], ignore_exceptions=True)
        assert frame.value[1] == 2**60 + 1 and frame.error.notna().tolist() == [False, True]
        with pytest.raises(fairway.FairwayError, match="above 0"):
            fairway.submit(double, [1], max_workers=0)
        """,
    )
    assert "saw 3\nsaw 1\n" in done.stderr
    assert not list(project.root.glob(".fairway/python-*"))


def test_an_interrupted_call_resumes(project):
    script = """
        import signal, subprocess
        def saved():
            words = ["fairway", "results", "--show=tasks", "--format=jsonl"]
            return subprocess.run(words, capture_output=True).stdout.count(b"\\n")

        def f(x):
            with open("calls", "a") as file:
                file.write(x)
            if x == "c" and not os.path.exists("gate"):
                open("gate", "w").close()
                while saved() < 2:
                    time.sleep(0.01)
                os.kill(int(os.environ["CALLER"]), signal.SIGINT)
                time.sleep(100)
            return x

        os.environ["CALLER"] = str(os.getpid())
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            fairway.submit(f, list("abcd"), max_workers=1)
        assert fairway.submit(f, list("abcd"), max_workers=1).value.tolist() == list("abcd")
    """
    python(project, script)
    assert (project.root / "calls").read_text() == "abccd"


@engines
def test_a_pool_outlives_its_interpreter(placed, engine):
    started = python(
        placed,
        """
        def f(x):
            print("trying", x)
            while x == "c" and not os.path.exists("gate"):
                time.sleep(0.01)
            assert x != "b" or os.path.exists("mended")
            return x.upper()

        pool = fairway.submit(f, ["a", "b", "c"], max_workers=1, max_retry=0, collect=False, **ON)
        while pool.first_error() is None:
            time.sleep(0.05)
        assert not pool.wait(0) and pool.status()["state"] == "running"
        pool.cancel()
        print(pool.id)
        """,
        engine,
    )
    python(
        placed,
        f"""
        pool = fairway.Pool({started.stdout.strip()!r})
        assert pool.done() and pool.results().value.to_dict() == {{"a": "A"}}
        with pytest.raises(fairway.FairwayError, match="cancelled"):
            pool.collect()
        assert pool.errors().error.to_dict() == {{"b": "AssertionError"}}
        assert pool.first_error().input == "b"
        open("gate", "w").close(), open("mended", "w").close()
        assert pool.retry().collect().value.to_dict() == {{"a": "A", "b": "B", "c": "C"}}
        assert pool.logs().stdout.tolist() == [f"trying {{x}}\\n" for x in "abbc"]
        assert pool.first_error() is None and list(pool.times().index) == ["a", "b", "c"]
        assert pool.total_time() > 0 and pool.cpu_time() >= 0
        assert (pool.status()["slurm_job_id"] is not None) == (ON["engine"] == "remote")
        """,
        engine,
    )


@engines
def test_apply_functions(placed, engine):
    python(
        placed,
        """
        df = pd.DataFrame(
            {"kind": pd.Categorical(["b", "a", "b", None]), "x": [4, 3, 2, 1]}, index=list("wxyz")
        )
        result = fairway.row_apply(df, lambda d, k: d.assign(x=d.x * k), rows=3, k=2, **ON)
        pd.testing.assert_frame_equal(result, df.assign(x=df.x * 2))
        labels = lambda d: list(d.index)
        groups = fairway.group_apply(df, "kind", labels, order_by="x", parallel=4, **ON)
        assert list(groups.items()) == [("a", ["x"]), ("b", ["y", "w"]), (None, ["z"])]
        squares = fairway.index_apply(3, lambda i: i * i, parallel=True, service="HIGH", **ON)
        assert squares == [1, 4, 9]
        assert fairway.table_apply(df, lambda d: d, **ON).equals(df)
        assert fairway.do_eval(lambda: os.getpid(), **ON) != os.getpid()
        """,
        engine,
    )
    assert not list(placed.root.glob(".fairway/work/*"))


def test_a_dataframes_objects_and_keys_come_back_as_they_were(project):
    python(
        project,
        """
        df = pd.DataFrame({
            "odd": [{"a": 1}, {2}, "x"],
            "id": pd.Series([2**60 + 1, None, 2**60 + 1], dtype=object),
            "month": pd.PeriodIndex(["2020-02", "2020-01", "2020-02"], freq="M"),
            "bin": pd.cut([9, 1, 9], [0, 5, 10]),
        })
        groups = fairway.group_apply(df, ["month", "bin", "id"], lambda rows: rows)
        assert list(groups) == [(df.month[at], df.bin[at], df.id[at]) for at in (1, 0)]
        pd.testing.assert_frame_equal(pd.concat(groups.values()).sort_index(), df)
        assert list(fairway.group_apply(df.set_index("month"), "month", len).values()) == [1, 2]
        with pytest.raises(fairway.FairwayError, match="no column 'moth'"):
            fairway.group_apply(df, "moth", len)
        joined = fairway.row_apply(df, lambda rows: rows.odd.to_numpy(), rows=2)
        assert list(joined.value) == list(df.odd)
        """,
    )


def test_apply_on_a_projects_table_with_graphics(project):
    project.run("init")
    project.run("run")
    python(
        project,
        """
        def draw(rows):
            import matplotlib.pyplot as plt
            plt.figure(figsize=(1, 1))
            return len(rows)

        result, figures = fairway.group_apply("visits", ["state", "year"], draw, graphics=True)
        assert [state for state, _ in result] == ["CT", "NY"] and list(figures) == list(result)
        assert all(path.read_bytes().startswith(b"\\x89PNG") for [path] in figures.values())
        with pytest.raises(fairway.TaskError, match="index 2"):
            fairway.index_apply(2, lambda i: 1 / (i - 2))
        assert fairway.group_apply(pd.DataFrame({"a": []}), "a", len) == {}
        """,
    )


def test_pip_installs_it(project):
    source = shutil.copytree(REPOSITORY / "python", project.root / "source")
    target = project.root / "site"
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--quiet")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "-t", target, source], check=True
    )
    assert (target / "fairway" / "py.typed").exists()
    python(project, "assert fairway.do_eval(lambda: 42) == 42", path=target)
