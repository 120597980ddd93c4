"""Fixtures that drive the real program. docs/development.md shows how to use them."""

import hashlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

pytest_plugins = ["cluster"]

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = (REPOSITORY / os.environ.get("FAIRWAY_BUILD", "build")).resolve()
PROGRAM = BUILD / "bin" / "fairway"
SHARED_DATA = Path(os.environ.get("FAIRWAY_SHARED_DATA", REPOSITORY.parent / "shared" / "data"))

CALLER_SETTINGS = ("SLURM", "SBATCH_", "SRUN_", "SALLOC_", "OMPI_", "PMIX_", "PMI_", "FAIRWAY_")
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
# The sanitizers' own exit code of 1 would pass for a failed run. %b is the program's name.
SANITIZER_OPTIONS = (
    f'exitcode=99:print_stacktrace=1:include_if_exists="{REPOSITORY}/tests/sanitizers/%b.options"'
)
RACE_SUPPRESSIONS = REPOSITORY / "tests/sanitizers/thread.suppressions"
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|:\d+:\d+: runtime error: ")
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def wait_until(condition, timeout=30):
    """Polls until condition() is true, and returns its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {timeout} s"
        time.sleep(0.02)
    return value


def stop(process):
    """Ends a process from Project.start and its group. TERM comes first so mpirun can clean up."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is not None:
            return
        os.killpg(process.pid, number)
        try:
            process.communicate(timeout=5)
        except subprocess.TimeoutExpired:
            continue


def partition_values(relative_path):
    """{key: text or None} for the key=value folders of a data file's path within its table."""
    pairs = (folder.split("=", 1) for folder in Path(relative_path).parent.parts)
    return {unquote(key): None if text == NULL_PARTITION else unquote(text) for key, text in pairs}


class Project:
    """A project folder, and the fairway program run inside it."""

    def __init__(self, root, env):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        # Service levels count a user's jobs there, so tests would wait for each other.
        self.env = dict(env, XDG_STATE_HOME=str(self.root.parent / "state"))
        self.launcher = []  # Words before the program, such as those that enter a cluster.
        self.processes = []

    def write(self, name, content):
        """Writes text (as UTF-8, line ends untouched) or bytes, and returns the path."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def config(self, content, name="fairway.yaml"):
        """Writes the config from YAML text, or from a dict (JSON is YAML too)."""
        if not isinstance(content, str):
            content = json.dumps(content, indent=2, ensure_ascii=False, default=str)
        return self.write(name, content)

    def start(self, *args, env=None, cwd=None, **popen_options):
        """Starts fairway in a process group of its own. None in env unsets a variable."""
        variables = self.env | (env or {})
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [str(word) for word in (*self.launcher, PROGRAM, *args)],
            cwd=cwd or self.root,
            env={name: str(value) for name, value in variables.items() if value is not None},
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
            **(pipes | popen_options),
        )
        self.processes.append(process)
        return process

    def finish(self, process, code=0, timeout=60, input=None):
        """Waits for a started process and checks its exit code; code=None accepts any."""
        command = shlex.join(process.args)
        try:
            stdout, stderr = process.communicate(input, timeout)
        except subprocess.TimeoutExpired as expired:
            stop(process)
            pytest.fail(f"{command} ran for over {timeout} s\n{expired.stderr}")
        assert not SANITIZER_REPORT.search(stderr or ""), f"{command}\n{stderr}"
        assert code in (None, process.returncode), (
            f"{command} exited {process.returncode}, not {code}\n{stdout}\n{stderr}"
        )
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, *args, code=0, timeout=60, input=None, **start_options):
        """Runs `fairway ARGS` to its end. The result has stdout, stderr and returncode."""
        return self.finish(self.start(*args, **start_options), code, timeout, input)

    def table_dir(self, table, layer="processed"):
        return self.root / "data" / layer / table

    def files(self, table, layer="processed"):
        """Every file in a table's folder, sorted."""
        return sorted(path for path in self.table_dir(table, layer).rglob("*") if path.is_file())

    def digests(self, table, layer="processed"):
        """{path within the table: SHA-256}. Fails on no files, so two empty tables never match."""
        folder = self.table_dir(table, layer)
        files = self.files(table, layer)
        assert files, f"no files in {folder}"
        return {
            str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in files
        }

    def read(self, table, partition_types=None, layer="processed"):
        """A Parquet table through PyArrow, files in name order and page checksums verified.

        Partition columns come last, and are text unless partition_types gives a PyArrow type:
        PyArrow's own guess would take 01 for 1.
        """
        parts = []
        for path in self.files(table, layer):
            part = pq.ParquetFile(path, page_checksum_verification=True).read()
            values = partition_values(path.relative_to(self.table_dir(table, layer)))
            for key, text in values.items():
                value = pa.scalar(text, pa.string()).cast((partition_types or {}).get(key, "utf8"))
                part = part.append_column(key, pa.repeat(value, part.num_rows))
            parts.append(part)
        assert parts, f"no files in {self.table_dir(table, layer)}"
        return pa.concat_tables(parts)

    def rows(self, table, partition_types=None, layer="processed"):
        """The table as a list of dicts."""
        return self.read(table, partition_types, layer).to_pylist()

    def events(self):
        """The objects of logs/fairway.jsonl."""
        lines = (self.root / "logs" / "fairway.jsonl").read_bytes().splitlines()
        return [json.loads(line) for line in lines]

    def check_logs(self):
        """Fails on a sanitizer report from a process whose stderr went to a log."""
        for path in (self.root / "logs").rglob("*"):
            if path.is_file():
                text = path.read_text(errors="replace")
                assert not SANITIZER_REPORT.search(text), f"{path}\n{text}"


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """The caller's variables less their Slurm, MPI and site settings, with fairway on PATH."""
    site_config = tmp_path_factory.mktemp("site") / "site.yaml"
    site_config.write_text("{}\n")
    kept = {key: value for key, value in os.environ.items() if not key.startswith(CALLER_SETTINGS)}
    return {
        **dict.fromkeys(("ASAN_OPTIONS", "UBSAN_OPTIONS"), SANITIZER_OPTIONS),
        "TSAN_OPTIONS": f'{SANITIZER_OPTIONS}:suppressions="{RACE_SUPPRESSIONS}"',
        **kept,
        **MPI_SETTINGS,
        "FAIRWAY_SITE_CONFIG": str(site_config),
        "PATH": f"{PROGRAM.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}",
    }


@pytest.fixture
def make_project(tmp_path, environment):
    """make_project(name) gives a Project in a new folder of that name."""
    projects = []

    def make(name):
        projects.append(Project(tmp_path / name, environment))
        return projects[-1]

    yield make
    for made in projects:
        for process in made.processes:
            stop(process)
    for made in projects:
        made.check_logs()


@pytest.fixture
def project(make_project):
    return make_project("project")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real public data sets, which is not part of the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip(f"no data sets in {SHARED_DATA}; set FAIRWAY_SHARED_DATA")
    return SHARED_DATA.resolve()
