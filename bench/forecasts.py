"""The modes that use `fairway plan`: its predictions against real runs, and a simulated cluster."""

import json
import re
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any

from bench.agreement import data_files
from bench.job import Job
from bench.modes import Bench
from bench.program import FAIRWAY
from bench.tools import ToolError, execute, measure, write_project
from bench.workloads import Workload

CLUSTER_BYTES = 10e12
CLUSTER = ("--nodes=5", "--cpus=30")
TINY_FILES = 200_000
FILE_SYSTEMS = {
    "no limit on bandwidth": {"filesystem_mb_per_s": 10**6, "node_mb_per_s": 10**6},
    "plan's default assumptions": {},
}
CALLS = {
    "opens": "openat",
    "look-ups": "newfstatat|statx|access|readlink|getdents64",
    "other metadata": "mkdir|rmdir|rename|renameat2|link|unlink|unlinkat",
    "syncs": "fsync|fdatasync",
    "reads": "read|pread64",
    "writes": "write|pwrite64",
}


def project_for(bench: Bench, job: Job, name: str, **keys: Any) -> Path:
    folder = bench.scratch / name
    folder.mkdir()
    write_project(job, folder)
    config = folder / "fairway.yaml"
    config.write_text(json.dumps(json.loads(config.read_text()) | keys))
    return folder


def plan(bench: Bench, folder: Path, *options: str) -> Any:
    output, _ = execute([str(FAIRWAY), "plan", "--json", *options], folder, b"", bench.timeout)
    return json.loads(output)


def forecast(bench: Bench, workload: Workload) -> str:
    """what `fairway plan` predicts for this machine, against real runs"""
    job = bench.job(workload)
    folder = project_for(bench, job, "plan")
    plans, runs = [], []
    for _ in range(bench.repeat):
        plans.append(plan(bench, folder))
        runs.append(measure("fairway", job, bench.scratch / "fairway", bench.timeout))
    seconds = median(p["here"]["seconds"] for p in plans)
    taken = median(run.seconds for run in runs)
    memory = min(p["here"]["node_memory_bytes"] for p in plans)
    used = max(run.memory for run in runs)
    table = plans[0]["tables"][0]
    if memory < used:
        raise ToolError(f"predicted {memory / 1e6:.0f} MB of memory, but used {used / 1e6:.0f}")
    return (
        f"{seconds:6.3f} s for {taken:6.3f} ({seconds / taken - 1:+4.0%}), "
        f"{memory / 1e6:4.0f} MB for {used / 1e6:3.0f}, "
        f"{table['output_files']} files for {len(data_files(bench.table('fairway')))}, "
        f"{table['output_bytes'] / runs[0].size:.2f}x the bytes"
    )


def check_master(bench: Bench) -> None:
    """Runs many one-row files for real: all that is outside the phases is the master's work."""
    folder = bench.scratch / "tiny"
    count = max(round(TINY_FILES * bench.scale), 1)
    for number in range(count):
        path = folder / "raw" / f"{number // 1000:04}" / f"{number:07}.csv"
        if number % 1000 == 0:
            path.parent.mkdir(parents=True)
        path.write_text(f"id,site,fee\n{number},s{number % 50},1.5\n")
    table = {"name": "tiny", "path": "raw", "partition_by": ["site"]}
    (folder / "fairway.yaml").write_text(json.dumps({"tables": [table]}))
    free = {"metadata_microseconds": 0}
    (folder / "model.yaml").write_text(json.dumps({"tables": [table], "slurm": {"assume": free}}))
    planned = plan(bench, folder, "--config=model.yaml", "--nodes=1")
    modelled = sum(s["seconds"] for s in planned["allocations"][0]["stages"] if not s["tasks"])

    _, memory = execute([str(FAIRWAY), "run"], folder, b"", bench.timeout)
    events = [json.loads(line) for line in (folder / "logs/fairway.jsonl").read_text().splitlines()]
    start, end = (datetime.fromisoformat(events[at]["time"]).timestamp() for at in (0, -1))
    alone = end - start - sum(e["seconds"] for e in events if e["event"] == "phase_finished")
    print(
        f"  measured on {count:,} tiny files: the master works alone for {alone:.2f} s "
        f"(modelled: {modelled:.2f}), and the run holds {memory / 1e6:.0f} MB "
        f"(modelled for the master: {planned['tables'][0]['master_memory_bytes'] / 1e6:.0f})"
    )


def count_calls(bench: Bench, job: Job, size: float) -> None:
    """With splits of the size that a large table gets."""
    performance = {"compression": job.compression, "split_size_mb": 256}
    folder = project_for(bench, job, "traced", performance=performance)
    execute(["strace", "-fc", "-o", "calls", str(FAIRWAY), "run"], folder, b"", bench.timeout)
    rows = [line.split() for line in (folder / "calls").read_text().splitlines()]
    counts = {
        name: sum(int(row[3]) for row in rows if re.fullmatch(calls, row[-1]))
        for name, calls in CALLS.items()
    }
    listed = ", ".join(f"{count / size * 1e9:,.0f} {name}" for name, count in counts.items())
    print(f"  measured for each GB of input: {listed}")


def cluster(bench: Bench, workload: Workload) -> str:
    """150 simulated workers on 10 TB of files like the workload's; try it on `hot`"""
    job = bench.job(workload)
    size = sum(path.stat().st_size for path in job.files)
    times = max(round(CLUSTER_BYTES * bench.scale / size), 1)
    shares = []
    for number, (about, assume) in enumerate(FILE_SYSTEMS.items()):
        folder = project_for(bench, job, f"plan{number}", slurm={"assume": assume})
        planned = plan(bench, folder, f"--times={times}", *CLUSTER)
        table, allocation = planned["tables"][0], planned["allocations"][0]
        trips = sum(stage["metadata_trips"] for stage in allocation["stages"])
        print(
            f"  simulated with {about}: {table['input_bytes'] / 1e12:.2f} TB in "
            f"{table['inputs']:,} files to {table['output_files']:,} files, "
            f"in {allocation['seconds']:.0f} s; {trips / table['input_bytes'] * 1e9:,.0f} "
            "metadata trips for each GB"
        )
        for stage in allocation["stages"]:
            where = f"{stage['tasks']:,} tasks" if stage["tasks"] else "the master alone"
            print(f"    {stage['name']:14}{stage['seconds']:9.2f} s  {where}")
        shares.append(f"{allocation['busy']:.1%} with {about}")
    check_master(bench)
    count_calls(bench, job, size)
    return f"{allocation['workers']} simulated workers are busy {', and '.join(shares)}"
