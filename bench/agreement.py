"""Tells whether two tables hold the same rows, in whatever order and files."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import h5py
import polars as pl


@dataclass
class Fingerprint:
    """Sums of hashes, which do not depend on order. Those of columns say where tables differ."""

    rows: int = 0
    row_hashes: int = 0
    column_hashes: Counter[str] = field(default_factory=Counter)


def data_files(table: Path) -> list[Path]:
    return sorted(path for path in table.rglob("*") if path.is_file())


def read_hdf5(path: Path) -> pl.DataFrame:
    columns = []
    with h5py.File(path) as file:
        for name in file.keys() - {"_nulls"}:
            column = pl.Series(name, file[name][:])
            if f"_nulls/{name}" in file:
                column = column.scatter(file[f"_nulls/{name}"][:].nonzero()[0], None)
            columns.append(column)
    return pl.DataFrame(columns)


def read_file(path: Path, table: Path) -> pl.DataFrame:
    """A file's rows with its partition's values, less the differences that lose nothing."""
    rows = read_hdf5(path) if path.suffix == ".h5" else pl.read_parquet(path, glob=False)
    partition = (folder.split("=", 1) for folder in path.relative_to(table).parent.parts)
    rows = rows.with_columns(
        pl.selectors.integer().cast(pl.Int64),
        pl.selectors.datetime().dt.cast_time_unit("us"),
        *(pl.lit(unquote(value)).alias(key) for key, value in partition),
    )
    return rows[sorted(rows.columns)]


def hash_sum(hashes: pl.Series) -> int:
    """Of 32 bits of each, so that the sum never wraps and does not depend on how rows are split."""
    return int((hashes.to_numpy() >> 32).sum())


def fingerprint(table: Path) -> Fingerprint:
    result = Fingerprint()
    for path in data_files(table):
        rows = read_file(path, table)
        hashes = rows.select(pl.all().hash())
        result.rows += len(rows)
        result.row_hashes += hash_sum(hashes.hash_rows())
        for name, kind in rows.schema.items():
            result.column_hashes[f"{name} ({kind})"] += hash_sum(hashes[name])
    return result


def difference(one: Fingerprint, other: Fingerprint) -> str | None:
    """None if the tables agree."""
    if one.rows != other.rows:
        return f"{one.rows} rows against {other.rows}"
    columns = {name for name, _ in one.column_hashes.items() ^ other.column_hashes.items()}
    if columns:
        return f"columns differ: {', '.join(sorted(columns)[:8])}"
    if one.row_hashes != other.row_hashes:
        return "the same values, but in different rows"
    return None
