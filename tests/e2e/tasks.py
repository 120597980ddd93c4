"""What the tests of map, apply and the Python package share."""

import json
import shutil
import subprocess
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


def mpi_command(project):
    """A command that starts as many ranks as its input says, and prints their number."""
    if not shutil.which("mpicc"):
        pytest.skip("needs mpicc")
    project.write(
        "sum.c",
        """#include <mpi.h>
        #include <stdio.h>
        int main(int argc, char **argv) {
            int rank, one = 1, sum;
            MPI_Init(&argc, &argv);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
            if (rank == 0) printf("%d\\n", sum);
            return MPI_Finalize();
        }""",
    )
    subprocess.run(["mpicc", "sum.c", "-o", "sum"], cwd=project.root, check=True)
    return ("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "{}", "./sum")
