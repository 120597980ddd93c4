"""Reads a table's files, in units that fit in memory."""

from __future__ import annotations

import datetime
import functools
import os
import re
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from fairway_runner.channel import UsageError

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
HDF5_LAYOUT_VERSION = 1
HDF5_UNIT_ROWS = 1 << 17

ARROW_TYPES = {
    "STRING": pa.string(),
    "BOOLEAN": pa.bool_(),
    "INTEGER": pa.int32(),
    "BIGINT": pa.int64(),
    "UBIGINT": pa.uint64(),
    "FLOAT": pa.float32(),
    "DOUBLE": pa.float64(),
    "DATE": pa.date32(),
    "TIME": pa.time64("us"),
    "TIMESTAMP": pa.timestamp("us"),
    "TIMESTAMP_NS": pa.timestamp("ns"),
    "TIMESTAMPTZ": pa.timestamp("us", "UTC"),
    "TIMESTAMPTZ_NS": pa.timestamp("ns", "UTC"),
    "BINARY": pa.binary(),
}


class Unit(NamedTuple):
    """A Parquet row group, an Arrow batch, or some rows of an HDF5 file."""

    file: int
    number: int
    rows: int
    size: int  # Bytes in memory, roughly.


def arrow_type(name: str) -> pa.DataType:
    if name.startswith("DECIMAL"):
        return pa.decimal128(*map(int, re.findall(r"\d+", name)))
    return ARROW_TYPES[name]


class ParquetReader:
    def __init__(self, path: str) -> None:
        import pyarrow.parquet as pq

        self.file = pq.ParquetFile(path, page_checksum_verification=True)
        self.schema = self.file.schema_arrow.remove_metadata()

    def measure(self) -> list[tuple[int, int]]:
        metadata = self.file.metadata
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        # Encoded sizes understate: a dictionary's code may take a bit, and its value a word.
        return [(g.num_rows, g.total_byte_size + 8 * g.num_columns * g.num_rows) for g in groups]

    def read(self, number: int) -> pa.Table:
        return self.file.read_row_group(number).replace_schema_metadata()


class ArrowReader:
    """For the Python package's DataFrames, whose metadata restores their index and dtypes."""

    def __init__(self, path: str) -> None:
        self.file = pa.ipc.open_file(pa.memory_map(path))
        self.schema = self.file.schema

    def measure(self) -> list[tuple[int, int]]:
        batches = map(self.file.get_batch, range(self.file.num_record_batches))
        return [(batch.num_rows, batch.nbytes) for batch in batches]

    def read(self, number: int) -> pa.Table:
        return pa.Table.from_batches([self.file.get_batch(number)])


class Hdf5Reader:
    """docs/output.md describes the layout."""

    def __init__(self, path: str) -> None:
        import h5py

        self.file = h5py.File(path, "r", locking=False)
        if self.file.attrs.get("fairway_layout_version") != HDF5_LAYOUT_VERSION:
            raise UsageError(f"{path} is not HDF5 that this version of fairway wrote", "")
        names = (name for name in self.file if name != "_nulls")
        self.names = sorted(names, key=lambda name: self.file[name].attrs["position"])
        self.schema = pa.schema((unquote(name), self.type_of(name)) for name in self.names)

    def type_of(self, name: str) -> pa.DataType:
        text = self.file[name].attrs["logical_type"]
        return arrow_type(text.decode() if isinstance(text, bytes) else text)

    def measure(self) -> list[tuple[int, int]]:
        total = len(self.file[self.names[0]])
        width = sum(self.file[name].dtype.itemsize for name in self.names)
        counts = (min(HDF5_UNIT_ROWS, total - at) for at in range(0, total, HDF5_UNIT_ROWS))
        return [(rows, rows * width) for rows in counts]

    def read_column(self, name: str, kind: pa.DataType, rows: slice) -> pa.Array:
        values = self.file[name][rows]
        mask = self.file[f"_nulls/{name}"][rows] if f"_nulls/{name}" in self.file else None
        if kind in (pa.string(), pa.binary()):  # PyArrow would cut NumPy's text at a NUL.
            return pa.array(list(map(bytes, values.tolist())), pa.binary(), mask=mask).cast(kind)
        if not pa.types.is_decimal(kind):
            return pa.array(values, mask=mask).view(kind)
        halves = (values["low"], values["high"]) if values.dtype.names else (values, values >> 63)
        words = np.column_stack([half.astype(np.int64) for half in halves])
        valid = None if mask is None else pa.array(~mask).buffers()[1]
        return pa.Array.from_buffers(kind, len(values), [valid, pa.py_buffer(words)])

    def read(self, number: int) -> pa.Table:
        rows = slice(number * HDF5_UNIT_ROWS, (number + 1) * HDF5_UNIT_ROWS)
        pairs = zip(self.names, self.schema.types)
        return pa.table([self.read_column(*pair, rows) for pair in pairs], self.schema)


def partition_value(text: str, kind: pa.DataType) -> pa.Scalar:
    if text == NULL_PARTITION:
        return pa.scalar(None, kind)
    if pa.types.is_time(kind):
        return pa.scalar(datetime.time.fromisoformat(unquote(text)), kind)
    return (
        pa.scalar(unquote(text, errors="surrogateescape").encode(errors="surrogateescape"))
        .cast(kind if kind == pa.binary() else pa.string())
        .cast(kind)
    )


class Table:
    """`files` lists each one's path below `folder`, size and time. `columns` lists the names and
    types of a project's table; those that the files lack are in their folders' names."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self.folder: str = plan["folder"]
        self.files: list[tuple[str, int, int]] = plan["files"]
        self.declared = pa.schema((name, arrow_type(kind)) for name, kind in plan["columns"])
        self.open = functools.lru_cache(maxsize=1)(self.open_file)

    def open_file(self, file: int) -> ParquetReader | ArrowReader | Hdf5Reader:
        name, size, modified_ns = self.files[file]
        path = os.path.join(self.folder, name)
        status = os.stat(path) if os.path.exists(path) else None
        if not status or (status.st_size, status.st_mtime_ns) != (size, modified_ns):
            raise UsageError(f"{path} has changed since the run began", "start a new run")
        if name.endswith(".h5"):
            return Hdf5Reader(path)
        try:
            return ArrowReader(path) if name.endswith(".arrow") else ParquetReader(path)
        except pa.ArrowInvalid as error:
            raise UsageError(f"cannot read {path}: {error}", "apply reads Parquet files") from None

    @functools.cached_property
    def schema(self) -> pa.Schema:
        return self.declared if self.declared.names else self.open(0).schema

    def list_units(self) -> list[Unit]:
        return [
            Unit(file, number, rows, size)
            for file in range(len(self.files))
            for number, (rows, size) in enumerate(self.open(file).measure())
            if rows
        ]

    def read_unit(self, unit: Unit) -> pa.Table:
        table = self.open(unit.file).read(unit.number)
        if not self.declared.names:
            return table
        pairs = (folder.partition("=") for folder in self.files[unit.file][0].split("/")[:-1])
        texts = {unquote(key): text for key, _, text in pairs}
        stored = dict(zip(table.column_names, table.columns))
        columns = [
            stored[field.name]
            if field.name in stored
            else pa.repeat(partition_value(texts[field.name], field.type), unit.rows)
            for field in self.declared
        ]
        return pa.table(columns, self.declared)

    def join(self, parts: list[pa.Table]) -> pa.Table:
        return pa.concat_tables(parts) if parts else self.schema.empty_table()
