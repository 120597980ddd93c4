"""The benchmark's command line."""

import argparse
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.forecasts import cluster, forecast
from bench.modes import Bench, growth, ingest, mpi, scan, workers
from bench.tools import ToolError, write_project
from bench.workloads import PEERS, SETS, WORKLOADS, Workload

TOOLS = ["fairway", *PEERS, "h5py"]
# A mode returns the workload's line of the summary, or None if it has no ratio to give.
MODES: dict[str, Callable[[Bench, Workload], str | None]] = {
    mode.__name__: mode for mode in (ingest, scan, workers, mpi, growth, forecast, cluster)
}


def listing() -> str:
    lines = []
    for name in ("main", "wide"):
        lines += [f"{name} workloads:", *(f"  {w.name:16}{w.about}" for w in SETS[name]), ""]
    lines += ["modes:", *(f"  {name:16}{mode.__doc__}" for name, mode in MODES.items())]
    return "\n".join(lines)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Times fairway beside its peers, and checks that their rows agree.",
        epilog=listing(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="WORKLOAD", help="or main (the default), wide or all")
    add("--mode", choices=MODES, default="ingest", help="what to compare (default: ingest)")
    add("--tools", default=",".join(TOOLS), help="which to run (default: %(default)s)")
    add("--seed", type=int, default=1, help="of the generated data (default: 1)")
    add("--scale", type=float, default=1, help="multiplies the input's size (default: 1)")
    add("--repeat", type=int, default=3, help="runs to take the median of (default: 3)")
    add("--workers", type=int, default=2, help="for the workers and mpi modes (default: 2)")
    add("--timeout", type=float, default=600, help="seconds for one run (default: 600)")
    add("--output", type=Path, default=Path("/dev/shm"), help="where tables go (default: /dev/shm)")
    add("--project", action="store_true", help="only make a project for each, and print its folder")
    arguments = parser.parse_args()
    arguments.tools = arguments.tools.split(",")
    for given, known in (arguments.names, [*WORKLOADS, *SETS]), (arguments.tools, TOOLS):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"{unknown[0]} is not one of {', '.join(known)}")
    if min(arguments.scale, arguments.repeat, arguments.workers) <= 0 or arguments.seed < 0:
        parser.error("--scale, --repeat and --workers must be positive, and --seed not negative")
    return arguments


def run(arguments: argparse.Namespace, workload: Workload, cache: Path) -> str | None:
    with tempfile.TemporaryDirectory(prefix="fairway-bench-", dir=arguments.output) as scratch:
        bench = Bench(
            seed=arguments.seed,
            scale=arguments.scale,
            repeat=arguments.repeat,
            timeout=arguments.timeout,
            workers=arguments.workers,
            tools=arguments.tools,
            cache=cache,
            scratch=Path(scratch).resolve(),
        )
        return MODES[arguments.mode](bench, workload)


def main() -> int:
    arguments = parse_arguments()
    cache = Path(os.environ["FAIRWAY_BENCH_DATA"]).resolve()
    names = arguments.names or ["main"]
    workloads = [w for name in names for w in SETS.get(name) or [WORKLOADS[name]]]
    if arguments.project:
        for workload in workloads:
            job = workload.job(arguments.seed, arguments.scale, cache)
            folder = tempfile.mkdtemp(prefix=f"fairway-{workload.name}-", dir=arguments.output)
            write_project(job, Path(folder))
            print(folder)
        return 0

    summary, failed = [], False
    for workload in workloads:
        print(f"{workload.name}: {workload.about}", flush=True)
        try:
            line = run(arguments, workload, cache)
        except ToolError as error:
            print(f"  {error}")
            line, failed = "FAILED", True
        if line:
            summary.append(f"{workload.name:16}{line}")
    print("", *summary, sep="\n")
    return int(failed)


if __name__ == "__main__":
    # Unwinding stops the running tool and frees the tables, which are in memory.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.exit(main())
