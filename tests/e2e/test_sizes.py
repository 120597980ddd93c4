"""File sizes, row order and identical bytes, across the shapes that partitions take."""

import random
import shutil
import signal
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from visits import faults

MIB = 1 << 20


def make_rows(keys, first_id=0):
    """A row for each partition key, with an ascending id and values that compress unevenly."""
    rng = np.random.default_rng(first_id)
    count = len(keys)

    def texts(prefix, bound, null_share):
        numbers = pa.array(rng.integers(bound, size=count), mask=rng.random(count) < null_share)
        return pc.binary_join_element_wise(prefix, numbers.cast(pa.string()), "")

    return pa.table(
        {
            "id": np.arange(first_id, first_id + count),
            "noise": rng.integers(1 << 62, size=count),
            "code": texts("c", 40, 0.2),
            "note": texts("note ", 1 << 60, 0.1),
            "key": pc.binary_join_element_wise("k", pa.array(keys).cast(pa.string()), ""),
        }
    )


def uniform(count, partitions):
    return np.random.default_rng(1).integers(partitions, size=count)


def zipf(count, partitions):
    weights = 1 / np.arange(1, partitions + 1)
    return np.random.default_rng(2).choice(partitions, size=count, p=weights / weights.sum())


def bursts(count):
    """Each partition in turn has nearly all rows, so its big and small shares alternate."""
    keys = uniform(count, 3)
    in_burst = np.random.default_rng(3).random(count) < 0.97
    return np.where(in_burst, np.arange(count) // 9000 % 3, keys)


def prepare(project, rows, partition_by=("key",), table=None, **performance):
    pyarrow.csv.write_csv(rows, project.write("raw/a.csv", ""))
    table = {"name": "t", "path": "raw/*.csv", "partition_by": list(partition_by), **(table or {})}
    project.config({"performance": performance, "tables": [table]})


def folders(project):
    """{folder within the table: its files, in order}."""
    root = project.table_dir("t")
    by_folder = groupby(project.files("t"), lambda path: str(path.parent.relative_to(root)))
    return {folder: list(files) for folder, files in by_folder}


def row_counts(files):
    return [pq.read_metadata(path).num_rows for path in files]


def assert_rows_in_order(project, rows):
    """Sorting is stable, so this compares the order within each partition too."""
    found = project.read("t").select(rows.column_names)
    assert found.sort_by("key").equals(rows.sort_by("key"))


def assert_sizes(project, target_mb):
    full = 0
    for files in folders(project).values():
        shares = [path.stat().st_size / (target_mb * MIB) for path in files]
        assert all(0.95 <= share <= 1.05 for share in shares[:-1]), shares
        assert shares[-1] <= 1.05
        assert 0 not in row_counts(files)
        full += len(files) - 1
    assert full >= 2, "too few rows to test the target"


@pytest.mark.parametrize(("target_mb", "count"), [(0.05, 20_000), (0.4, 80_000), (3, 400_000)])
def test_files_meet_the_target(project, target_mb, count):
    rows = make_rows(uniform(count, 3))
    prepare(project, rows, partition_by=[], target_file_size_mb=target_mb)
    assert "waived" not in project.run("run").stderr
    assert_sizes(project, target_mb)
    assert project.read("t").equals(rows)


SHAPES = {
    "uniform": lambda: uniform(100_000, 12),
    "zipf": lambda: zipf(100_000, 150),
    "one_hot": lambda: uniform(100_000, 100) // 90 * uniform(100_000, 100),
    "sorted": lambda: np.sort(zipf(100_000, 20)),
    "bursts": lambda: bursts(100_000),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_partitions_keep_size_order_and_bytes(project, shape):
    rows = make_rows(SHAPES[shape]())
    prepare(project, rows, target_file_size_mb=0.1, split_size_mb=0.25)
    project.run("run", "--workers", 1)
    assert_sizes(project, 0.1)
    assert_rows_in_order(project, rows)
    alone = project.digests("t")
    project.run("run", "--force", "--workers", 5)
    assert project.digests("t") == alone


def test_order_holds_across_the_batches_of_one_split(project):
    count = 1_000_000
    rows = make_rows(np.where(np.arange(count) // 330_000 % 2, uniform(count, 9), 0))
    prepare(project, rows, split_size_mb=1000)
    project.run("run")
    assert_rows_in_order(project, rows)


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_target_holds_when_rows_change_in_size(project, compression):
    rng = random.Random(1)
    notes = [f"n{rng.randbytes(1500).hex()}" if i // 300 % 9 == 4 else "n" for i in range(9000)]
    rows = pa.table({"id": range(len(notes)), "note": notes})
    prepare(project, rows, partition_by=[], target_file_size_mb=0.25, compression=compression)
    project.run("run")
    assert_sizes(project, 0.25)
    assert project.read("t").equals(rows)


def test_huge_rows_waive_the_target_with_a_message(project):
    rng = random.Random(2)
    rows = pa.table({"note": [f"n{rng.randbytes(20_000).hex()}" for _ in range(9)]})
    prepare(project, rows, partition_by=[], target_file_size_mb=0.05, compression="none")
    assert "waived" in project.run("run").stderr
    assert project.read("t").equals(rows)


def test_wide_rows_under_a_tiny_target_do_not_get_a_group_each(project):
    values = np.random.default_rng(4).integers(1000, size=(200, 1000))
    rows = pa.table({f"c{i}": column for i, column in enumerate(values)})
    prepare(project, rows, partition_by=[], target_file_size_mb=0.05)
    project.run("run")
    assert project.read("t").equals(rows)
    assert sum(pq.read_metadata(path).num_row_groups for path in project.files("t")) < 50


def test_tiny_splits_do_not_give_tiny_row_groups(project):
    rows = make_rows(uniform(20_000, 2))
    prepare(project, rows, split_size_mb=0.005)
    project.run("run")
    assert [pq.read_metadata(path).num_row_groups for path in project.files("t")] == [1, 1]
    assert_rows_in_order(project, rows)


def test_more_partitions_than_open_files(project):
    rows = make_rows(uniform(6000, 600))
    prepare(project, rows, split_size_mb=0.05)
    project.launcher = ["prlimit", "--nofile=64"]
    project.run("run", "--workers", 2)
    assert len(project.files("t")) == len(rows["key"].unique())
    assert_rows_in_order(project, rows)


def test_max_records_beats_the_target(project):
    rows = make_rows(zipf(30_000, 5))
    prepare(project, rows, max_records_per_file=3000, target_file_size_mb=0.01, split_size_mb=0.1)
    assert "waived" not in project.run("run").stderr
    for files in folders(project).values():
        *full, last = row_counts(files)
        assert full == [3000] * len(full)
        assert 0 < last <= 3000
    assert_rows_in_order(project, rows)


def test_salt_is_the_ordinal_over_target_rows(project):
    rows = make_rows(zipf(60_000, 4))
    prepare(project, rows, salting=True, target_rows=7000, target_file_size_mb=0.06)
    project.run("run", "--workers", 1)
    assert_rows_in_order(project, rows)
    assert_sizes(project, 0.06)
    found = project.read("t", {"salt": pa.int64()})
    for key in found["key"].unique():
        salts = found.filter(pc.field("key") == key)["salt"].to_pylist()
        assert salts == [ordinal // 7000 for ordinal in range(len(salts))]
    alone = project.digests("t")
    project.run("run", "--force", "--workers", 4)
    assert project.digests("t") == alone


def test_appended_rows_continue_salt_and_part_numbers(project):
    options = {"salting": True, "target_rows": 100, "max_records_per_file": 40}
    first, second = make_rows([0] * 150), make_rows([0] * 70, first_id=150)
    prepare(project, first, table={"write_mode": "append"}, **options)
    project.run("run")
    pyarrow.csv.write_csv(second, project.write("raw/b.csv", ""))
    project.run("run")
    assert {folder: row_counts(files) for folder, files in folders(project).items()} == {
        "key=k0/salt=0": [40, 40, 20],
        "key=k0/salt=1": [40, 10, 40, 10],
        "key=k0/salt=2": [20],
    }
    assert_rows_in_order(project, pa.concat_tables([first, second]))


def interrupted_run(project, rows, **fault):
    """Returns the digests of a whole run, and leaves a second one killed at the fault."""
    prepare(project, rows, target_file_size_mb=0.1, split_size_mb=0.25)
    project.run("run")
    expected = project.digests("t")
    shutil.rmtree(project.root / "data")
    shutil.rmtree(project.root / "manifest")
    fault = faults(project, kind="kill", calls="write", **fault)
    project.run("run", "--workers", 1, env=fault, code=-signal.SIGKILL)
    return expected


@pytest.mark.parametrize("partitions", [1, 20], ids=["row_groups", "plain_shares"])
def test_a_flipped_bit_in_staging_never_reaches_the_table(project, partitions):
    expected = interrupted_run(project, make_rows(uniform(30_000, partitions)), at=5, path=".rows")
    for path in project.root.glob("data/temp/**/*.rows"):
        if content := bytearray(path.read_bytes()):
            content[len(content) // 2] ^= 1
            path.write_bytes(content)
    assert "is damaged" in project.run("run").stderr
    assert project.digests("t") == expected


def test_a_finished_file_that_is_gone_is_written_again_from_staging(project):
    expected = interrupted_run(project, make_rows(uniform(30_000, 3)), at=1, path="current.next")
    next(project.root.glob("data/**/*.parquet")).unlink()
    assert "starting the table over" not in project.run("run").stderr
    assert project.digests("t") == expected


@pytest.mark.slow
def test_five_gigabytes_into_ten_thousand_partitions(project):
    rows = make_rows(uniform(1_500_000, 10_000))
    prepare(project, rows, table={"naming_pattern": r"a(?P<copy>\d*)\.csv"})
    original = project.root / "raw/a.csv"
    copies = 5 * 10**9 // original.stat().st_size + 1
    for copy in range(1, copies):
        original.with_name(f"a{copy:03}.csv").hardlink_to(original)
    project.launcher = ["prlimit", "--nofile=256", f"--data={10**9}"]
    project.run("run", "--workers", 2, timeout=900)
    files = project.files("t")
    assert len(files) == 10_000
    assert sum(row_counts(files)) == copies * len(rows)
    for path in files[::500]:
        ids = rows.filter(pc.field("key") == path.parent.name.removeprefix("key="))["id"]
        found = pq.ParquetFile(path).read().to_pydict()
        assert found["id"] == ids.to_pylist() * copies
        assert found["copy"] == sorted(found["copy"], key=lambda copy: copy or "")
    shutil.rmtree(project.root / "data")
