"""PyArrow's CSV reader feeding h5py, in fairway's layout and at gzip's fastest level."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv

from bench.job import GROUP, Job, files_by_group
from bench.peers.pyarrow_peer import csv_options


def stored_values(column: Any) -> Any:
    """Text at a fixed length, dates as days and times as microseconds, all without Python loops."""
    if pa.types.is_string(column.type):
        width = pc.max(pc.binary_length(column)).as_py() or 1
        padded = pc.ascii_rpad(column.fill_null(""), width, "\0")
        return np.frombuffer(padded.buffers()[2], f"S{width}", len(padded))
    if pa.types.is_date(column.type):
        column = column.cast(pa.int32())
    elif pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us")).cast(pa.int64())
    return column.fill_null(0).to_numpy()


def write_dataset(file: Any, name: str, values: Any) -> None:
    file.create_dataset(
        name,
        data=values,
        chunks=(min(len(values), 1 << 16),),
        compression="gzip",
        compression_opts=1,
        shuffle=values.dtype.kind == "i",
    )


def ingest(job: Job, table: Path) -> None:
    for group, paths in files_by_group(job.files).items():
        folder = table / f"{GROUP}={group}"
        folder.mkdir(parents=True)
        for path in paths:
            rows = csv.read_csv(path, **csv_options(job))
            with h5py.File(folder / f"{path.stem}.h5", "w") as file:
                for name, column in zip(rows.column_names, rows.columns):
                    write_dataset(file, name, stored_values(column.combine_chunks()))
                    if column.null_count:
                        write_dataset(file, f"_nulls/{name}", column.is_null().to_numpy())
