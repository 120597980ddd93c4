"""fairway plan and submit --auto-size. How good the times are is for the benchmark to say."""

import gzip
import io
import json
import re
import zipfile

import pyarrow.csv
import pyarrow.parquet
import pytest
from cluster import digests_of_one_worker, status_of, write_visits

FAST = {"filesystem_mb_per_s": 10**6, "node_mb_per_s": 10**6}


def plan(project, *options, **run_options):
    return json.loads(project.run("plan", "--json", *options, **run_options).stdout)


def recommended(planned):
    (best,) = (row for row in planned["allocations"] if row["recommended"])
    return best


def shapes(planned):
    return [(row["nodes"], row["cpus_per_node"]) for row in planned["allocations"]]


def rows(first, count):
    lines = (f"{i},s{i % 5},note {i * 104_729 % 1_000_003}\n" for i in range(first, first + count))
    return "id,site,note\n" + "".join(lines)


def write_files(project, count=4, size=20_000, table=None, **settings):
    for number in range(count):
        project.write(f"raw/{number:03}.csv", rows(number * size, size))
    project.config({"tables": [{"name": "visits", "path": "raw", **(table or {})}], **settings})
    return project


@pytest.mark.parametrize("packing", ["plain", "one file", "utf-16", "gzip", "zip", "parquet"])
def test_a_sample_predicts_the_whole_tables_files(project, packing):
    texts = [rows(number * 4000, 4000) for number in range(60)]
    if packing == "zip":
        with zipfile.ZipFile(project.write("raw/all.zip", b""), "w", zipfile.ZIP_DEFLATED) as out:
            for number, text in enumerate(texts):
                out.writestr(f"{number:02}.csv", text)
    elif packing == "parquet":
        table = pyarrow.csv.read_csv(io.BytesIO(rows(0, 240_000).encode()))
        pyarrow.parquet.write_table(table, project.write("raw/all.parquet", b""), 7000)
    elif packing == "one file":
        project.write("raw/all.csv", rows(0, 240_000))
    elif packing == "utf-16":
        for number, text in enumerate(texts):
            project.write(f"raw/{number:02}.csv", text.encode("utf-16"))
    else:
        for number, text in enumerate(texts):
            packed = gzip.compress(text.encode(), 1) if packing == "gzip" else text
            project.write(f"raw/{number:02}.csv{'.gz' * (packing == 'gzip')}", packed)
    performance = {"split_size_mb": 0.15, "target_file_size_mb": 0.1}
    options = {"encoding": "utf-16"} if packing == "utf-16" else {}
    tables = [{"name": "visits", "path": "raw", "read_options": options}]
    project.config({"tables": tables, "performance": performance})

    planned = plan(project)
    project.run("run")

    (table,) = planned["tables"]
    files = project.files("visits")
    assert table["sampled_bytes"] < sum(map(len, texts)) / 2
    assert table["output_files"] == pytest.approx(len(files), rel=0.15)
    assert table["output_bytes"] == pytest.approx(sum(f.stat().st_size for f in files), rel=0.15)
    tasks = {e["phase"]: e["tasks"] for e in project.events() if e["event"] == "phase_started"}
    stages = {stage["name"]: stage["tasks"] for stage in planned["here"]["stages"]}
    assert stages["convert"] == tasks["visits: convert"]


@pytest.mark.parametrize("group_rows", [19_000, 20_000])
def test_a_row_group_that_outlasts_its_split_counts_whole(project, group_rows):
    for number in range(12):
        table = pyarrow.csv.read_csv(io.BytesIO(rows(number * 20_000, 20_000).encode()))
        pyarrow.parquet.write_table(
            table, project.write(f"raw/{number:02}.parquet", b""), group_rows
        )
    performance = {"split_size_mb": 0.1}
    project.config({"tables": [{"name": "visits", "path": "raw"}], "performance": performance})

    planned = plan(project)
    project.run("run")

    (table,) = planned["tables"]
    stages = {stage["name"]: stage["tasks"] for stage in planned["here"]["stages"]}
    assert (stages["convert"] == 12) == (group_rows == 20_000)
    written = sum(file.stat().st_size for file in project.files("visits"))
    assert table["output_bytes"] == pytest.approx(written, rel=0.15)


def test_partitions_in_the_names_of_files_that_were_not_sampled_count(project):
    table = {"naming_pattern": r"(?P<day>\d+)\.csv", "partition_by": ["day"]}
    write_files(project, 40, 500, table, performance={"split_size_mb": 0.01})
    assert plan(project)["tables"][0]["output_files"] == 40


def test_it_leaves_nothing_behind_and_does_not_judge_the_sample(project):
    write_files(project, table={"validations": {"min_rows": 10**9, "check_unique": ["id"]}})
    before = {path for path in project.root.rglob("*") if path.is_file()}
    text = project.run("plan").stdout
    assert {path for path in project.root.rglob("*") if path.is_file()} == before
    assert "metadata_microseconds: 500" in text
    assert "No partition's limits were checked" in text


def test_the_flags_to_paste_are_those_that_auto_size_takes(project):
    write_files(project, slurm={"nodes": 3, "mem_per_cpu": "9G"})
    flags = re.search(r"^  fairway submit (.*)", project.run("plan").stdout, re.M)[1].split()
    pasted = project.run("submit", "--dry-run", *flags)
    automatic = project.run("submit", "--dry-run", "--auto-size")
    assert flags[:4] == ["--slurm-nodes", "1", "--slurm-cpus", "1"]
    assert automatic.stdout == pasted.stdout
    assert automatic.stderr.count("(--auto-size)") == 4
    assert "is for a Slurm job" in project.run("run", "--auto-size", code=2).stderr


def test_more_input_gets_more_and_a_slow_file_system_less(project):
    def cpus(**assume):
        write_files(project, size=100_000, count=1, slurm={"assume": assume})
        best = recommended(plan(project, "--times=60000"))
        return best["nodes"] * best["cpus_per_node"]

    # Slow CPUs, so that the job is long enough to be worth more of them on any machine.
    assert cpus(**FAST, metadata_microseconds=0, cpu_percent=5) >= 16
    assert cpus(filesystem_mb_per_s=1) == 1


def test_flags_and_the_sites_limits_bound_every_allocation(project):
    write_files(project)
    site = project.write("site.yaml", "limits: {nodes: 2, cpus_per_node: 8}\n")
    limited = plan(project, env={"FAIRWAY_SITE_CONFIG": site})
    assert shapes(limited) == [(1, 1), (1, 4), (1, 8), (2, 8)]
    pinned = plan(project, "--cpus=6", "--time=7", "--engine=local")
    assert shapes(pinned) == [(1, 6)]
    assert "--slurm-time 00:07:00" in recommended(pinned)["flags"]
    assert "may need" in project.run("plan", "--mem=10M", code=2).stderr


def test_bad_input_is_reported_as_by_a_run(project):
    write_files(project, table={"schema": {"id": "DATE", "site": "STRING", "note": "STRING"}})
    assert "raw/000.csv:2" in project.run("plan", code=115).stderr
    assert not list(project.root.glob("data/temp/*"))
    project.config({"tables": [{"name": "visits", "path": "missing"}]})
    assert "no file matches" in project.run("plan", code=2).stderr


def test_users_code_is_not_guessed_at(project):
    project.write("clean.sql", "SELECT 1")
    write_files(project, table={"transformation": "clean.sql"}, slurm={"mem_per_node": "40G"})
    assert "--slurm-mem 40G --slurm-time 24:00:00" in recommended(plan(project))["flags"]
    project.write("prepare", "#!/bin/sh\ncat\n").chmod(0o755)
    write_files(project, table={"preprocess": {"action": "prepare"}})
    assert "cannot be sampled" in project.run("plan", code=2).stderr


def test_a_table_with_no_rows(project):
    write_files(project, 1, 0)
    assert 0 < recommended(plan(project))["seconds"] < 60


@pytest.mark.slurm
def test_a_partitions_limits_and_a_job_of_the_recommended_size(cluster, project, make_project):
    write_visits(cluster.enter(project), rows=20_000)
    planned = plan(project, "--partition=small")
    assert shapes(planned) == [(1, 1), (1, 4), (1, 8), (2, 8), (3, 8)]
    assert all(row["start"] for row in planned["allocations"])

    job = project.run("submit", "--auto-size", "--partition=small", "--wait").stdout.strip()
    assert cluster.job(job, "MinMemory") == "1G"
    assert status_of(project)["workers"]["allocated"] == 1
    assert project.digests("visits") == digests_of_one_worker(make_project, rows=20_000)
    assert "of 1.0 GiB" in project.run("report", job).stdout


@pytest.mark.slurm
def test_workers_on_many_hosts_look_up_many_inputs(cluster, project):
    write_files(cluster.enter(project), 4200, 1)
    (project.root / "raw" / "folder.csv").symlink_to(project.root / "raw")
    project.run("submit", "--nodes=2", "--cpus=1", "--mem=4G", "--wait")
    assert "visits: list" in [event.get("phase") for event in project.events()]
    assert sorted(row["id"] for row in project.rows("visits")) == list(range(4200))
    assert "up to date" in project.run("run").stderr
