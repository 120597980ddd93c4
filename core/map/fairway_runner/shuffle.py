"""Brings each group's rows together, through files, so that a table may be larger than memory.

A run is a file of rows in which each group is one stretch, and a second file that lists the
stretches. Each piece of the table is split into a run. A group is then a stretch of several runs,
or after a merge of one. Rows keep the table's order within their group throughout.
"""

from __future__ import annotations

import contextlib
import functools
import os
import uuid
import zlib
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Numbers = NDArray[np.integer[Any]]

OPEN_RUNS = 64


def stable_order(codes: Numbers, count: int) -> Numbers:
    """Sorts codes below `count`. NumPy's stable sort takes linear time only for 16 bits."""
    order = np.argsort(
        codes.astype(np.uint8 if count <= 256 else np.uint16, copy=False), kind="stable"
    )
    if count > 1 << 16:
        order = order[np.argsort((codes[order] >> 16).astype(np.uint16), kind="stable")]
    return order


def key_column(column: pa.ChunkedArray) -> pa.Array:
    """In a form where equal keys are equal bytes. NaN is null, as it is to the function."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, pc.add(column, pa.scalar(0, column.type)))
    return column.combine_chunks()


def number_close_integers(key: pa.Array) -> tuple[Numbers, int] | None:
    """Ids and years lie close together, and need no hashing."""
    if not pa.types.is_signed_integer(key.type) or key.null_count or not len(key):
        return None
    values = key.to_numpy()
    least = int(values.min())
    if int(values.max()) - least >= 1 << 16:
        return None
    # Both wrap in the same way, which leaves the difference right.
    offsets = values.astype(np.uint16) - np.uint16(least & 0xFFFF)
    is_used = np.zeros(1 << 16, bool)
    is_used[offsets] = True
    codes = (np.cumsum(is_used) - 1).astype(np.uint16)
    return codes.take(offsets), int(is_used.sum())


def number_groups(keys: list[pa.Array]) -> tuple[Numbers, int]:
    """Each row's group, and how many there are."""
    if len(keys) == 1 and (numbered := number_close_integers(keys[0])):
        return numbered
    encoded = pc.dictionary_encode(keys[0], null_encoding="encode")
    for key in keys[1:]:
        more = pc.dictionary_encode(key, null_encoding="encode")
        pairs = pc.multiply(encoded.indices.cast(pa.int64()), len(more.dictionary))
        encoded = pc.dictionary_encode(pc.add(pairs, more.indices))
    return encoded.indices.to_numpy(), len(encoded.dictionary)


def starts_of(counts: Numbers) -> Numbers:
    starts: Numbers = np.cumsum(counts) - counts
    return starts


def rows_of(starts: Numbers, counts: Numbers) -> Numbers:
    """Every row of some stretches."""
    rows: Numbers = np.repeat(starts - starts_of(counts), counts) + np.arange(counts.sum())
    return rows


class Shuffle:
    def __init__(self, folder: str, by: list[str]) -> None:
        self.folder = folder
        self.by = by
        self.key_names = [f"key{position}" for position in range(len(by))]
        self.load = functools.lru_cache(OPEN_RUNS)(self.load_file)

    def load_file(self, name: str) -> pa.Table:
        """Maps the file: rows are read only when they are used."""
        with pa.memory_map(os.path.join(self.folder, name)) as file:
            return pa.ipc.open_stream(file).read_all()

    def save(self, name: str, table: pa.Table, syncs: bool) -> None:
        draft = os.path.join(self.folder, f"{name}.{uuid.uuid4().hex}")
        with pa.OSFile(draft, "wb") as file:
            with pa.ipc.new_stream(file, table.schema) as writer:
                writer.write_table(table)
            if syncs:
                os.fsync(file.fileno())
        os.replace(draft, os.path.join(self.folder, name))
        if syncs:
            folder = os.open(self.folder, os.O_RDONLY)
            with contextlib.suppress(OSError):  # Some file systems cannot sync a folder.
                os.fsync(folder)
            os.close(folder)

    def save_run(self, name: str, table: pa.Table, buckets: int, syncs: bool) -> None:
        """With buckets, the stretches of each are together too."""
        keys = [key_column(table[column]) for column in self.by]
        codes, count = number_groups(keys)
        samples = np.empty(count, np.int64)
        samples[codes] = np.arange(len(codes))
        stretches = pa.table([key.take(samples) for key in keys], self.key_names)
        if buckets:
            rows = zip(*(column.to_pylist() for column in stretches.columns))
            hashes = np.array([zlib.crc32(ascii(row).encode()) % buckets for row in rows], np.int64)
            order = np.argsort(hashes)
            stretches = stretches.append_column("bucket", pa.array(hashes)).take(order)
            codes = np.argsort(order)[codes]
        counts = np.bincount(codes, minlength=count)
        stretches = stretches.append_column("start", pa.array(starts_of(counts)))
        self.save(f"{name}.keys", stretches.append_column("rows", pa.array(counts)), syncs)
        # The list has each group's key, so only a merge needs it in every row.
        for column, key in zip([] if buckets else self.by, keys):
            if key.type == table[column].type and not pa.types.is_floating(key.type):
                at = table.schema.get_field_index(column)
                table = table.set_column(at, column, pa.nulls(len(table)))
        self.save(name, pc.take(table, stable_order(codes, count), boundscheck=False), syncs)

    def split(self, piece: int, table: pa.Table, buckets: int, syncs: bool) -> None:
        self.save_run(f"split-{piece}", table, buckets, syncs)

    def merge(self, bucket: int, buckets: int, syncs: bool) -> None:
        """There are as many buckets as pieces."""
        parts: list[pa.Table] = []
        for piece in range(buckets):
            stretches = self.load_file(f"split-{piece}.keys")
            first, end = np.searchsorted(stretches["bucket"].to_numpy(), [bucket, bucket + 1])
            if first < end or not parts:
                start = stretches["start"][first].as_py() if first < end else 0
                rows = pc.sum(stretches["rows"][first:end], min_count=0).as_py()
                # A copy, since a process may map only so many files.
                parts.append(self.load_file(f"split-{piece}").take(np.arange(start, start + rows)))
        self.save_run(f"merge-{bucket}", pa.concat_tables(parts), 0, syncs)

    def index(self, pieces: int, buckets: int, syncs: bool) -> int:
        """Lists every stretch in order of key, and returns how many groups there are."""
        stage = "merge" if buckets else "split"
        lists = [self.load_file(f"{stage}-{run}.keys") for run in range(pieces)]
        runs = np.repeat(np.arange(pieces), [len(stretches) for stretches in lists])
        stretches = pa.concat_tables(lists).append_column("run", pa.array(runs))
        stretches = stretches.sort_by([(name, "ascending") for name in self.key_names])
        codes, count = number_groups([stretches[name].combine_chunks() for name in self.key_names])
        firsts = np.flatnonzero(np.diff(codes.astype(np.int64), prepend=-1))
        groups = stretches.select(self.key_names).take(firsts)
        groups = groups.append_column("first", pa.array(firsts))
        rows = np.add.reduceat(stretches["rows"].to_numpy(), firsts)
        groups = groups.append_column("rows", pa.array(rows))
        self.save("groups", groups.replace_schema_metadata({"stage": stage}), syncs)
        self.save("stretches", stretches.select(["run", "start", "rows"]).combine_chunks(), syncs)
        for piece in range(buckets):
            with contextlib.suppress(FileNotFoundError):
                os.remove(os.path.join(self.folder, f"split-{piece}"))
        return count

    @functools.cached_property
    def groups(self) -> pa.Table:
        return self.load_file("groups")

    @functools.cached_property
    def sizes(self) -> Numbers:
        sizes: Numbers = self.groups["rows"].to_numpy()
        return sizes

    @functools.cached_property
    def stretches(self) -> list[Numbers]:
        return [column.to_numpy() for column in self.load_file("stretches").columns]

    @functools.cached_property
    def firsts(self) -> Numbers:
        """Each group's first stretch, and then the end."""
        return np.append(self.groups["first"].to_numpy(), len(self.stretches[0]))

    @functools.cached_property
    def stage(self) -> str:
        return str(self.groups.schema.metadata[b"stage"].decode())

    def keys(self, first: int, end: int) -> list[tuple[Any, ...]]:
        return list(zip(*(self.groups[name][first:end].to_pylist() for name in self.key_names)))

    def read(self, first: int, end: int) -> pa.Table:
        """The rows of some groups, one group after another."""
        table = self.read_stretches(first, end)
        for column, name in zip(self.by, self.key_names):
            if pa.types.is_null(table[column].type):
                keys = self.groups[name]
                if end - first == 1:
                    cells = pa.repeat(keys[first], len(table))
                else:
                    cells = keys.take(np.repeat(np.arange(first, end), self.sizes[first:end]))
                table = table.set_column(table.schema.get_field_index(column), column, cells)
        return table

    def read_stretches(self, first: int, end: int) -> pa.Table:
        chosen = slice(self.firsts[first], self.firsts[end])
        runs, starts, counts = (column[chosen] for column in self.stretches)
        stage = self.stage
        if end - first == 1:
            parts = zip(runs.tolist(), starts.tolist(), counts.tolist())
            return pa.concat_tables(self.load(f"{stage}-{r}").slice(s, c) for r, s, c in parts)
        # Small groups have many short stretches, so each run is asked once for all of its own.
        order = np.argsort(runs, kind="stable")
        places = starts_of(counts[order])
        used, firsts = np.unique(runs[order], return_index=True)
        rows = np.split(rows_of(starts[order], counts[order]), places[firsts[1:]])
        taken = [self.load(f"{stage}-{run}").take(own) for run, own in zip(used, rows)]
        return pa.concat_tables(taken).take(rows_of(places[np.argsort(order)], counts))
