"""What the tests of map, apply and the Python package share."""

import json
import textwrap
from pathlib import Path

import pytest

ENGINES = [pytest.param("--engine=local", id="local"), pytest.param("--engine=mpi", id="mpi")]
both_engines = pytest.mark.parametrize("engine", ENGINES)


def lines(*items):
    return "".join(f"{item}\n" for item in items)


def udf(project, source, name="f"):
    """Writes work.py, and returns the option that names its function."""
    project.write("work.py", textwrap.dedent(source))
    return f"--udf=work.py:{name}"


def view(project, name, *run, code=0):
    done = project.run("results", *run, f"--show={name}", "--format=json", code=code)
    return json.loads(done.stdout)


def words_in(path):
    return path.read_text().split() if path.exists() else []


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
