"""The benchmark's data repeats, and its agreement check notices what it should."""

from dataclasses import replace

import polars as pl
import pytest

from bench.agreement import difference, fingerprint
from bench.datasets import generate
from bench.tools import TABLE, measure
from bench.workloads import WORKLOADS

DATASETS = {workload.dataset.name: workload.dataset for workload in WORKLOADS.values()}
ROWS = pl.DataFrame({"id": [1, 2, 3], "name": ["a", None, "c"], "fee": [0.1, 0.2, 0.3]})


@pytest.mark.parametrize("name", DATASETS)
def test_the_seed_alone_decides_the_bytes(name, tmp_path):
    def contents(seed, cache):
        folder = generate(replace(DATASETS[name], files=1, rows=20), seed, tmp_path / cache)
        return [path.read_bytes() for path in folder.iterdir()]

    assert contents(1, "one") == contents(1, "other") != contents(2, "one")


@pytest.mark.parametrize("name", ["validated", "fixed", "hdf5"])
def test_the_peers_run_and_agree(name, tmp_path):
    workload = WORKLOADS[name]
    job = workload.job(seed=1, scale=0.0005, cache=tmp_path)
    tables = []
    for peer in workload.peers:
        measure(peer, job, tmp_path / peer, timeout=60)
        tables.append(fingerprint(tmp_path / peer / TABLE))
    assert all(found.rows == job.rows and found == tables[0] for found in tables)


def table(folder, *parts, partition="area=east"):
    (folder / partition).mkdir(parents=True)
    for number, part in enumerate(parts):
        part.write_parquet(folder / partition / f"{number}.parquet")
    return fingerprint(folder)


def test_order_files_and_integer_width_do_not_matter(tmp_path):
    other = ROWS.reverse().select("fee", "name", pl.col("id").cast(pl.Int32))
    assert not difference(table(tmp_path / "a", ROWS), table(tmp_path / "b", other[:1], other[1:]))


@pytest.mark.parametrize(
    ("changed", "partition", "message"),
    [
        (ROWS[:2], "area=east", "3 rows against 2"),
        (ROWS[[0, 1, 1]], "area=east", "id (Int64)"),
        (ROWS.with_columns(pl.col("fee") * (1 + 2**-52)), "area=east", "fee"),
        (ROWS.with_columns(pl.col("name").fill_null("")), "area=east", "name"),
        (ROWS.with_columns(pl.col("id").cast(pl.String)), "area=east", "id (String)"),
        (ROWS.with_columns(pl.col("id").reverse()), "area=east", "in different rows"),
        (ROWS.drop("fee"), "area=east", "fee"),
        (ROWS, "area=west", "area"),
    ],
)
def test_a_change_is_noticed(changed, partition, message, tmp_path):
    other = table(tmp_path / "b", changed, partition=partition)
    assert message in difference(table(tmp_path / "a", ROWS), other)
