"""Runs one tool on one job, in a process of its own, and measures it."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.agreement import data_files
from bench.job import GROUP, Checks, Job
from bench.program import FAIRWAY, MPI_AS_ROOT, REPOSITORY

TABLE = Path("data/processed/bench")  # Within the folder of a run, for every tool.


class ToolError(Exception):
    """A tool failed, ran out of time, or gave the wrong rows."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    memory: float  # Peak resident bytes of the largest process.
    size: float  # Bytes of output.


def validations(checks: Checks) -> dict[str, Any]:
    return {
        "min_rows": 1,
        "check_nulls": [checks.not_null],
        "check_unique": [checks.unique],
        "check_range": {checks.ranged: {"min": checks.bounds[0], "max": checks.bounds[1]}},
        "check_values": {checks.listed: checks.allowed},
        "check_pattern": {checks.patterned: checks.pattern},
    }


def write_project(job: Job, folder: Path) -> None:
    """Writes fairway's config for the job. What the job does not name keeps its default."""
    table: dict[str, Any] = {
        "name": TABLE.name,
        "root": str(job.files[0].parent),
        "naming_pattern": rf"(?P<{GROUP}>[a-z]+)_\d+\..+",
        "partition_by": [job.partition_by],
    }
    table["archives" if job.files[0].suffix == ".zip" else "path"] = "*_*"
    if job.files[0].suffix == ".zip":
        table["files"] = "*.csv"
    if job.widths:
        columns = [
            {"name": name, "start": start, "length": length, "type": "INTEGER"}
            for name, start, length in job.fields()
        ]
        table |= {"format": "fixed_width", "fixed_width_spec": {"columns": columns}}
    if job.checks:
        table["validations"] = validations(job.checks)
    config = {
        "dataset_name": "bench",
        "storage": {"format": job.format},
        "performance": {"compression": job.compression},
        "tables": [table],
    }
    (folder / "fairway.yaml").write_text(json.dumps(config, indent=2, ensure_ascii=False) + "\n")


def execute(command: list[str], folder: Path, stdin: bytes, timeout: float) -> tuple[bytes, int]:
    """Returns the command's output and its peak memory.

    GNU time stands between because Linux would count this process's memory as its child's.
    """
    memory = folder / "peak-kib"
    with subprocess.Popen(
        ["time", "--format=%M", f"--output={memory}", *command],
        cwd=folder,
        env=os.environ | MPI_AS_ROOT | {"PYTHONPATH": str(REPOSITORY)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            output, messages = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise ToolError(f"ran for over {timeout:g} s") from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode != 0:
        raise ToolError(f"exit {process.returncode}: {messages.decode(errors='replace')[-2000:]}")
    return output, int(memory.read_text()) * 1024


def measure(tool: str, job: Job, folder: Path, timeout: float) -> Measurement:
    """Empties folder, and leaves the table in folder / TABLE.

    tool is a peer's name, or "fairway" and any options of its run command.
    """
    shutil.rmtree(folder, ignore_errors=True)
    name, *options = tool.split()
    if name == "fairway":
        folder.mkdir(parents=True)
        write_project(job, folder)
        start = time.perf_counter()
        _, memory = execute([str(FAIRWAY), "run", *options], folder, b"", timeout)
        seconds = time.perf_counter() - start
    else:
        (folder / TABLE).parent.mkdir(parents=True)
        command = [sys.executable, "-m", "bench.peers", name, str(folder / TABLE)]
        output, memory = execute(command, folder, pickle.dumps(job), timeout)
        seconds = float(output)
    size = sum(path.stat().st_size for path in data_files(folder / TABLE))
    return Measurement(seconds, memory, size)
