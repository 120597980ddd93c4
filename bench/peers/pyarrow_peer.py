"""PyArrow: a CSV dataset streamed into write_dataset."""

import zipfile
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.dataset as ds

from bench.job import GROUP, Checks, Job, group_of
from bench.peers import require


def csv_options(job: Job) -> dict[str, Any]:
    return {
        # Splitting by a data column costs per block and partition, so it wants large blocks.
        "read_options": csv.ReadOptions(block_size=(1 if job.partition_by == GROUP else 16) << 20),
        "parse_options": csv.ParseOptions(
            delimiter=job.separator, newlines_in_values=job.quoted_newlines
        ),
        "convert_options": csv.ConvertOptions(
            column_types=dict.fromkeys(job.text_columns, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    }


def source(job: Job) -> Any:
    first, options = job.files[0], csv_options(job)
    group = pa.scalar(group_of(first))
    if job.late_types:  # Only the reader of whole files widens a column.
        (path,) = job.files
        rows = csv.read_csv(path, **options)
        return rows.append_column(GROUP, pa.repeat(group, len(rows)))
    if first.suffix == ".zip":
        (path,) = job.files
        archive = zipfile.ZipFile(path)
        reader = csv.open_csv(archive.open(archive.namelist()[0]), **options)
        return pa.RecordBatchReader.from_batches(
            reader.schema.append(pa.field(GROUP, pa.string())),
            (batch.append_column(GROUP, pa.repeat(group, len(batch))) for batch in reader),
        )
    return ds.dataset(
        job.files,
        format=ds.CsvFileFormat(**options),
        partitioning=ds.FilenamePartitioning(pa.schema({GROUP: pa.string()})),
        partition_base_dir=str(first.parent),
    )


def validate(checks: Checks, table: Path) -> None:
    """Reads the few columns back, which costs less than parsing the text twice."""
    names = [checks.not_null, checks.unique, checks.ranged, checks.listed, checks.patterned]
    not_null, unique, ranged, listed, patterned = ds.dataset(table).to_table(names).columns
    low, high = checks.bounds
    require(
        not_null.null_count == 0
        and pc.count_distinct(unique).as_py() == len(unique)
        and low <= pc.min(ranged).as_py() <= pc.max(ranged).as_py() <= high
        and pc.all(pc.is_in(listed, pa.array(checks.allowed))).as_py()
        and pc.all(pc.match_substring_regex(patterned, f"^(?:{checks.pattern})$")).as_py()
    )


def ingest(job: Job, table: Path) -> None:
    ds.write_dataset(
        source(job),
        table,
        format="parquet",
        file_options=ds.ParquetFileFormat().make_write_options(compression=job.compression),
        partitioning=[job.partition_by],
        partitioning_flavor="hive",
        max_partitions=10_000,
        max_open_files=10_000,
        min_rows_per_group=1 << 16,  # Otherwise each block of text becomes a tiny row group.
    )
    if job.checks:
        validate(job.checks, table)
