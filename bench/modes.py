"""The comparisons. Each prints its lines for one workload, and raises ToolError on a fault."""

import time
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median

from bench.agreement import difference, fingerprint
from bench.job import Job
from bench.peers import duckdb_peer, polars_peer
from bench.tools import TABLE, Measurement, ToolError, measure
from bench.workloads import WORKLOADS, Workload


@dataclass(frozen=True)
class Bench:
    seed: int
    scale: float
    repeat: int
    timeout: float
    workers: int
    tools: list[str]
    cache: Path
    scratch: Path

    def job(self, workload: Workload, times: float = 1) -> Job:
        """The workload's input, generated and read once so that it is in the page cache."""
        job = workload.job(self.seed, self.scale * times, self.cache)
        for path in job.files:
            with path.open("rb") as file:
                while file.read(1 << 20):
                    pass
        return job

    def table(self, tool: str) -> Path:
        return self.scratch / tool / TABLE

    def medians(self, job: Job, tools: list[str]) -> dict[str, Measurement]:
        """The tools take turns, so that a change in the machine's load falls on all alike.

        A peer that fails is reported and left out.
        """
        runs: dict[str, list[Measurement]] = {tool: [] for tool in tools}
        for _ in range(self.repeat):
            for tool in list(runs):
                try:
                    runs[tool].append(measure(tool, job, self.scratch / tool, self.timeout))
                except ToolError as error:
                    if tool.startswith("fairway") or len(runs) == 1:
                        raise ToolError(f"{tool}: {error}") from None
                    print(f"  {tool} is left out: {error}")
                    del runs[tool]
        return {
            tool: Measurement(*map(median, zip(*map(astuple, measurements))))
            for tool, measurements in runs.items()
        }

    def check_rows(self, job: Job, tools: list[str]) -> None:
        first, *others = tools
        expected = fingerprint(self.table(first))
        if expected.rows != job.rows:
            raise ToolError(f"{first} wrote {expected.rows} rows of {job.rows}")
        for tool in others:
            if found := difference(expected, fingerprint(self.table(tool))):
                raise ToolError(f"{first} and {tool} disagree: {found}")
        print(
            f"  {job.rows:,} rows" + (", the same in every table" if others else ", not compared")
        )

    def compare(self, job: Job, tools: list[str]) -> dict[str, Measurement]:
        results = self.medians(job, tools)
        width = max(map(len, tools))
        for tool, result in results.items():
            print(
                f"  {tool:{width}} {result.seconds:8.3f} s {result.memory / 1e6:7.0f} MB memory "
                f"{result.size / 1e6:9.3f} MB written"
            )
        self.check_rows(job, list(results))
        return results


def ingest(bench: Bench, workload: Workload) -> str | None:
    """fairway beside its peers"""
    tools = [tool for tool in ("fairway", *workload.peers) if tool in bench.tools]
    results = bench.compare(bench.job(workload), tools) if tools else {}
    ours = results.pop("fairway", None)
    if not ours or not results:
        return None
    failed = "".join(f"; {peer} FAILED" for peer in tools[1:] if peer not in results)
    fastest = min(results, key=lambda peer: results[peer].seconds)
    memory = ours.memory / min(result.memory for result in results.values())
    size = ours.size / min(result.size for result in results.values())
    return (
        f"{results[fastest].seconds / ours.seconds:5.2f}x the speed of {fastest + ',':8} "
        f"{memory:.2f}x the least memory, {size:.2f}x the smallest output{failed}"
    )


def scan(bench: Bench, workload: Workload) -> str | None:
    """DuckDB and Polars reading fairway's table and their own: all rows, then 1% by id"""
    readers = {"duckdb": duckdb_peer.scan, "polars": polars_peer.scan}
    peers = [peer for peer in readers if peer in bench.tools and peer in workload.peers]
    if not peers:
        return None
    job = bench.job(workload)
    queries = {"scan": None, "filter": (job.rows // 3, job.rows // 3 + job.rows // 100)}
    for tool in ("fairway", *peers):
        measure(tool, job, bench.scratch / tool, bench.timeout)
    bench.check_rows(job, ["fairway", *peers])
    ratios = []
    for peer in peers:
        for query, ids in queries.items():
            times: dict[str, list[float]] = {"fairway": [], peer: []}
            for writer in list(times) * bench.repeat:
                start = time.perf_counter()
                readers[peer](bench.table(writer), ids)
                times[writer].append(time.perf_counter() - start)
            ours, own = map(median, times.values())
            print(f"  {peer} {query:6} {ours:7.3f} s on fairway's table, {own:7.3f} s on its own")
            ratios.append(f"{peer} {query} {ours / own:.2f}x")
    return f"time on fairway's table: {', '.join(ratios)}"


def workers(bench: Bench, workload: Workload) -> str:
    """one worker against --workers"""
    tools = ["fairway --workers 1", f"fairway --workers {bench.workers}"]
    results = bench.compare(bench.job(workload), tools)
    one, many = (results[tool].seconds for tool in tools)
    return f"{bench.workers} workers have {one / many:.2f}x the speed of one"


def mpi(bench: Bench, workload: Workload) -> str:
    """the MPI engine against the local one; start-up is the time that 100 rows take"""
    tools = [f"fairway --engine {engine} --workers {bench.workers}" for engine in ("local", "mpi")]
    start_up = bench.medians(bench.job(WORKLOADS["rows100"]), tools)
    results = bench.compare(bench.job(workload), tools)
    local, ranks = (results[tool].seconds for tool in tools)
    local_start, ranks_start = (start_up[tool].seconds for tool in tools)
    print(f"  start-up is {local_start:.3f} s locally and {ranks_start:.3f} s with MPI")
    summary = f"MPI takes {ranks / local:.2f}x the local time"
    if local < 2 * local_start or ranks < ranks_start:
        return f"{summary}, nearly all of it start-up"
    return f"{summary}, {(ranks - ranks_start) / (local - local_start):.2f}x start-up aside"


def growth(bench: Bench, workload: Workload) -> str | None:
    """the input at --scale against ten times as much"""
    if workload.dataset.grows == "never":
        return None
    small, large = (bench.compare(bench.job(workload, n), ["fairway"])["fairway"] for n in (1, 10))
    return (
        f"10x the input takes {large.seconds / small.seconds:.2f}x the time "
        f"and {large.memory / small.memory:.2f}x the memory"
    )
