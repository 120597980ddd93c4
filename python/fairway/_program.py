"""Starts the fairway program, and speaks its command line."""

import collections
import contextlib
import functools
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import cloudpickle
import pyarrow as pa
import pyarrow.parquet as pq

from fairway._errors import FairwayError

Function = Callable[..., Any]
Engine = Literal["local", "mpi", "remote"]

ENGINE_WORDS = {"local": ["--engine=local"], "mpi": ["--engine=mpi"], "remote": ["--slurm"]}
SIZES = ("nodes", "cpus", "mem", "mem_per_cpu", "time", "account", "partition", "qos")
KEPT_MESSAGE_LINES = 100


class Finished(NamedTuple):
    code: int
    stdout: str
    stderr: str

    def error(self) -> FairwayError:
        return FairwayError(self.stderr.strip() or f"fairway exited with code {self.code}")


def run(words: Sequence[str], folder: Path | None = None, relays: bool = False) -> Finished:
    """With `relays`, messages and progress are shown as they come."""
    program = shutil.which("fairway")
    if not program:
        raise FairwayError("the fairway program is not on PATH")
    has_terminal = relays and sys.stderr is sys.__stderr__ and os.isatty(2)
    messages: collections.deque[str] = collections.deque(maxlen=KEPT_MESSAGE_LINES)
    with (
        tempfile.TemporaryFile() as stdout,
        subprocess.Popen(
            [program, *words],
            cwd=folder,
            env=os.environ | {"FAIRWAY_PYTHON": sys.executable},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=None if has_terminal else subprocess.PIPE,
            text=True,
            errors="replace",
        ) as process,
    ):
        try:
            for line in process.stderr or ():
                messages.append(line)
                if relays:
                    sys.stderr.write(line)
            process.wait()
        except BaseException:
            process.terminate()
            process.communicate()
            raise
        stdout.seek(0)
        return Finished(process.returncode, stdout.read().decode(), "".join(messages))


def ask(words: Sequence[str], folder: Path | None = None, relays: bool = False) -> str:
    """What a command that must succeed prints."""
    finished = run(words, folder, relays)
    if finished.code:
        raise finished.error()
    return finished.stdout.strip()


def fetch(
    words: Sequence[str], view: str, folder: Path | None = None, relays: bool = False
) -> pa.Table:
    """A view of a run's results. Failed tasks are rows in it, and no error."""
    with scratch_folder(folder) as scratch:
        path = scratch / "results.parquet"
        finished = run([*words, f"--show={view}", f"--output={path}"], folder, relays)
        if not path.exists():
            raise finished.error()
        with pq.ParquetFile(path) as file:
            return file.read()


@contextlib.contextmanager
def scratch_folder(project: Path | None = None) -> Iterator[Path]:
    """In the project, which a cluster's nodes can see."""
    parent = (project or Path.cwd()) / ".fairway"
    parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="python-", dir=parent) as folder:
        yield Path(folder)


def flags(**options: Any) -> list[str]:
    """Leaves out those that are None."""
    return [f"--{k.replace('_', '-')}={v}" for k, v in options.items() if v is not None]


def take_place(engine: Engine, keywords: dict[str, Any]) -> list[str]:
    """The words that say where to run. For Slurm, they are taken out of `keywords`."""
    if engine not in ENGINE_WORDS:
        raise ValueError(f"engine must be one of {', '.join(ENGINE_WORDS)}, not {engine!r}")
    return ENGINE_WORDS[engine] + (take_sizes(keywords) if engine == "remote" else [])


def take_sizes(keywords: dict[str, Any]) -> list[str]:
    sizes = {name: keywords.pop(f"slurm_{name}", None) for name in SIZES}
    sizes = {name: size or keywords.pop(name, None) for name, size in sizes.items()}
    others = [f"--slurm-arg={word}" for word in keywords.pop("slurm_args", ())]
    return flags(**sizes) + others + (["--with-spark"] if keywords.pop("with_spark", False) else [])


def save_function(folder: Path, function: Function, constants: dict[str, Any]) -> str:
    """Returns the option that names it."""
    if not callable(function):
        raise TypeError(f"expected a function, not {type(function).__name__}")
    path = folder / "function.pickle"
    with path.open("wb") as file:
        pickle.dump(sys.path, file)
        cloudpickle.dump(functools.partial(function, **constants) if constants else function, file)
    return f"--udf={path}"
