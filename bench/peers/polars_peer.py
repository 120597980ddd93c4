"""Polars: scan_csv streamed into sink_parquet with PartitionBy."""

from functools import partial
from pathlib import Path
from typing import Any, cast

import polars as pl

from bench.job import GROUP, Checks, Job, files_by_group
from bench.peers import require, unzipped


def read_options(job: Job, first_file: Path) -> dict[str, Any]:
    if job.widths:
        return {"has_header": False, "schema": {"line": pl.String}, "quote_char": None}
    # Inferring once is many times faster than letting the scan infer for every file.
    sample = partial(pl.scan_csv, first_file, separator=job.separator)
    texts: dict[str, pl.DataType] = dict.fromkeys(job.text_columns, pl.String())
    schema = sample(try_parse_dates=True, schema_overrides=texts).collect_schema()
    if job.late_types:
        # Trying date formats on every row would take minutes, so the sample settles those.
        dates = {name: kind for name, kind in schema.items() if kind.is_temporal()}
        known = {**texts, **dates}
        schema = sample(infer_schema_length=None, schema_overrides=known).collect_schema()
    return {"separator": job.separator, "schema": schema}


def validate(checks: Checks, table: Path) -> None:
    """Reads the few columns back, which costs less than parsing the text twice."""
    passed = pl.scan_parquet(table).select(
        (pl.col(checks.not_null).null_count() == 0)
        & (pl.col(checks.unique).n_unique() == pl.len())
        & pl.col(checks.ranged).is_between(*checks.bounds).all()
        & pl.col(checks.listed).is_in(checks.allowed).all()
        & pl.col(checks.patterned).str.contains(f"^(?:{checks.pattern})$").all()
    )
    require(passed.collect().item())


def ingest(job: Job, table: Path) -> None:
    files = unzipped(job, table)
    options = read_options(job, files[0])
    fields = [
        pl.col("line").str.slice(start, length).cast(pl.Int32).alias(name)
        for name, start, length in job.fields()
    ]
    rows = pl.concat(
        pl.scan_csv(paths, **options).select(*(fields or [pl.all()]), pl.lit(group).alias(GROUP))
        for group, paths in files_by_group(files).items()
    )
    rows.sink_parquet(
        pl.PartitionBy(table, key=job.partition_by, include_key=False),
        compression=cast(Any, job.compression),
        maintain_order=False,
        mkdir=True,
    )
    if job.checks:
        validate(job.checks, table)


def scan(table: Path, ids: tuple[int, int] | None) -> None:
    """Decodes every column, of all rows or of a range of ids."""
    rows = pl.scan_parquet(table)
    if ids:
        rows = rows.filter(pl.col("id").is_between(*ids))
    rows.select(pl.all().hash().max()).collect(engine="streaming")
