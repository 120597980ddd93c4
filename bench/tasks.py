"""Times users' commands and functions on fairway and on its peers: scripts/bench tasks."""

import argparse
import contextlib
import functools
import logging
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import fairway
import numpy as np
import pandas as pd

from bench.program import FAIRWAY, MPI_AS_ROOT

# A tool's job is prepared with a size and a number of workers. It yields the call to time.
Job = Callable[[int, int], Iterator[Callable[[], Any]]]


class Tool(NamedTuple):
    name: str
    size: int  # Tasks, or rows.
    job: Job


def command(*words: str) -> Job:
    def job(count: int, workers: int) -> Iterator[Callable[[], Any]]:
        argv = [word.replace("WORKERS", str(workers)) for word in words]
        lines = "".join(f"{number}\n" for number in range(count)).encode()
        yield lambda: subprocess.run(argv, input=lines, capture_output=True, check=True)

    return job


def trivial(number: int) -> int:
    return number + 1


def check_sum(values: Any, count: int) -> None:
    assert sum(values) == count * (count + 1) // 2


def fairway_functions(engine: Any) -> Job:
    def job(count: int, workers: int) -> Iterator[Callable[[], Any]]:
        submit = functools.partial(fairway.submit, max_workers=workers, engine=engine)
        yield lambda: check_sum(submit(trivial, range(count)).value, count)

    return job


def pool_functions(count: int, workers: int) -> Iterator[Callable[[], Any]]:
    with ProcessPoolExecutor(workers) as pool:
        yield lambda: check_sum(pool.map(trivial, range(count)), count)


def dask_client(workers: int) -> Any:
    from distributed import Client

    quiet = {"dashboard_address": None, "silence_logs": logging.CRITICAL}
    client = Client(n_workers=workers, threads_per_worker=1, memory_limit=0, **quiet)
    client.run(lambda: __import__("dask.dataframe") and None)
    return client


def dask_functions(count: int, workers: int) -> Iterator[Callable[[], Any]]:
    with dask_client(workers) as client:
        yield lambda: check_sum(client.gather(client.map(trivial, range(count))), count)


def slope(rows: pd.DataFrame) -> float:
    x, y = rows["x"].to_numpy(), rows["y"].to_numpy()
    return float(np.dot(x, y) / np.dot(x, x))


@functools.cache
def grouped_table(rows: int, groups: int) -> tuple[pd.DataFrame, pd.Series]:
    """The table, and each group's slope."""
    random = np.random.default_rng(1)
    key, x = random.integers(0, groups, rows), random.random(rows)
    table = pd.DataFrame({"key": key, "x": x, "y": key * x + random.random(rows)})
    return table, (table.x * table.y).groupby(key).sum() / (table.x**2).groupby(key).sum()


def fairway_groups(groups: int) -> Job:
    def job(rows: int, workers: int) -> Iterator[Callable[[], Any]]:
        table, expected = grouped_table(rows, groups)
        apply = functools.partial(fairway.group_apply, parallel=workers, service="HIGH")
        yield lambda: np.testing.assert_allclose(pd.Series(apply(table, "key", slope)), expected)

    return job


def dask_groups(groups: int, has_cluster: bool) -> Job:
    def job(rows: int, workers: int) -> Iterator[Callable[[], Any]]:
        import dask.dataframe as dd

        table, expected = grouped_table(rows, groups)
        options = {} if has_cluster else {"scheduler": "threads", "num_workers": workers}

        def run() -> None:
            grouped = dd.from_pandas(table, npartitions=2 * workers).groupby("key")
            slopes = grouped.apply(slope, meta=("slope", "f8")).compute(**options)
            np.testing.assert_allclose(slopes.sort_index(), expected)

        with dask_client(workers) if has_cluster else contextlib.nullcontext():
            yield run

    return job


def group_tools(groups: int) -> list[Tool]:
    return [
        Tool("fairway", 10**7, fairway_groups(groups)),
        Tool("dask-processes", 10**7, dask_groups(groups, True)),
        Tool("dask-threads", 10**7, dask_groups(groups, False)),
    ]


MAP = ("fairway", "map", "--inputs=-", "--max-workers=WORKERS")
WORKLOADS = {
    "commands": [
        Tool("fairway", 4000, command(*MAP, "--", "/bin/true")),
        Tool("xargs", 4000, command("xargs", "-n1", "-PWORKERS", "/bin/true")),
        Tool("parallel", 400, command("parallel", "--will-cite", "-jWORKERS", "/bin/true")),
    ],
    "functions": [
        Tool("fairway", 100_000, fairway_functions("local")),
        Tool("fairway-mpi", 100_000, fairway_functions("mpi")),
        Tool("process-pool", 20_000, pool_functions),
        Tool("dask", 1000, dask_functions),
    ],
    "groups": group_tools(1000),
    "small-groups": group_tools(50_000),
}


def time_once(tool: Tool, size: int, workers: int) -> float:
    with contextlib.contextmanager(tool.job)(size, workers) as run:
        start = time.perf_counter()
        run()
        return time.perf_counter() - start


def compare(tools: list[Tool], arguments: argparse.Namespace) -> None:
    sizes = [max(int(tool.size * arguments.scale), 1) for tool in tools]
    turns = [
        [time_once(tool, size, arguments.workers) for tool, size in zip(tools, sizes)]
        for _ in range(arguments.repeat)
    ]
    seconds = [statistics.median(times) for times in zip(*turns)]
    for tool, size, taken in zip(tools, sizes, seconds):
        ratio = (sizes[0] / seconds[0]) / (size / taken)
        note = "" if tool is tools[0] else f"   {tools[0].name} is {ratio:.2f} times as fast"
        print(f"  {tool.name:16}{size:>12,} in {taken:6.2f} s {size / taken:>12,.0f}/s{note}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench tasks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(WORKLOADS)} (default: all)")
    add("--tools", help="which to run, with commas between (default: all)")
    add("--scale", type=float, default=1, help="multiplies the tasks or rows (default: 1)")
    add("--repeat", type=int, default=3, help="runs to take the median of (default: 3)")
    add("--workers", type=int, default=2, help="for every tool (default: 2)")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(WORKLOADS):
        parser.error(f"there is no workload {unknown.pop()}")
    folders = [FAIRWAY.parent, os.environ["PATH"], Path(sys.executable).parent]
    with tempfile.TemporaryDirectory(prefix="fairway-bench-") as scratch:
        os.environ |= MPI_AS_ROOT | {"XDG_STATE_HOME": scratch}
        os.environ["PATH"] = os.pathsep.join(map(str, folders))
        sys.path[:] = map(os.path.abspath, sys.path)
        os.chdir(scratch)
        for name in arguments.names or WORKLOADS:
            print(name, flush=True)
            wanted = arguments.tools and arguments.tools.split(",")
            compare([t for t in WORKLOADS[name] if not wanted or t.name in wanted], arguments)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    main()
