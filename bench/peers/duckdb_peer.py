"""DuckDB: one COPY with PARTITION_BY, free to reorder rows."""

import os
from pathlib import Path

import duckdb

from bench.job import GROUP, Checks, Job
from bench.peers import require, unzipped


def quote(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def connect() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"threads": len(os.sched_getaffinity(0))})
    connection.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
    return connection


def selection(job: Job, files: list[Path]) -> str:
    if job.widths:
        columns = ", ".join(
            f"line[{start + 1}:{start + length}]::INTEGER AS {name}"
            for name, start, length in job.fields()
        )
        options = "columns = {line: 'VARCHAR'}, header = false, auto_detect = false, quote = ''"
    else:
        columns = "* EXCLUDE (filename)"
        options = f"delim = {quote(job.separator)}, header = true"
    if job.text_columns:
        types = ", ".join(f"{name}: 'VARCHAR'" for name in job.text_columns)
        options += f", types = {{{types}}}"
    if job.late_types:
        options += ", sample_size = -1"
    reader = {".jsonl": "read_ndjson", ".parquet": "read_parquet"}.get(files[0].suffix, "read_csv")
    options = f", {options}" if reader == "read_csv" else ""
    pattern = files[0].parent / f"*{files[0].suffix}"
    return (
        f"SELECT {columns}, split_part(parse_filename(filename), '_', 1) AS {GROUP} "
        f"FROM {reader}({quote(pattern)}, filename = true{options})"
    )


def validate(connection: duckdb.DuckDBPyConnection, checks: Checks, table: Path) -> None:
    """Reads the few columns back, which costs less than parsing the text twice."""
    query = f"""
        SELECT count({checks.not_null}) = count(*)
           AND count(DISTINCT {checks.unique}) = count(*)
           AND bool_and({checks.ranged} BETWEEN {checks.bounds[0]} AND {checks.bounds[1]})
           AND bool_and({checks.listed} IN ({", ".join(map(quote, checks.allowed))}))
           AND bool_and(regexp_full_match({checks.patterned}, {quote(checks.pattern)}))
        FROM {quote(table / "**/*.parquet")}"""
    require(connection.execute(query).fetchone() == (True,))


def ingest(job: Job, table: Path) -> None:
    connection = connect()
    connection.execute("SET partitioned_write_max_open_files = 10000")
    connection.execute(
        f"COPY ({selection(job, unzipped(job, table))}) TO {quote(table)} "
        f"(FORMAT parquet, COMPRESSION {job.compression}, PARTITION_BY ({job.partition_by}))"
    )
    if job.checks:
        validate(connection, job.checks, table)


def scan(table: Path, ids: tuple[int, int] | None) -> None:
    """Decodes every column, of all rows or of a range of ids."""
    where = f"WHERE id BETWEEN {ids[0]} AND {ids[1]}" if ids else ""
    files = quote(table / "**/*.parquet")
    connect().execute(f"SELECT max(hash(COLUMNS(*))) FROM {files} {where}").fetchall()
