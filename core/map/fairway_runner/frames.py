"""Encodes DataFrames, a column at a time."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import types

from fairway_runner.values import RECORDS, SIZE, check_size, encode_name, free_name, plain, to_json

DECIMAL_DIGITS = 38


def settle_type(array: pa.Array) -> tuple[str, pa.Array] | None:
    """The name of the type of fairway's that holds the array, and the array in that type."""
    kind = array.type
    if types.is_dictionary(kind):
        return settle_type(array.dictionary_decode())
    if types.is_null(kind):
        return "NULL", array
    if types.is_boolean(kind):
        return "BOOLEAN", array.cast(pa.uint8())
    if types.is_uint64(kind):
        return "UBIGINT", array
    if types.is_integer(kind):
        return "BIGINT", array.cast(pa.int64())
    if types.is_floating(kind):
        return ("DOUBLE", array) if types.is_float64(kind) else ("FLOAT", array.cast(pa.float32()))
    if types.is_decimal(kind) and 0 <= kind.scale <= kind.precision <= DECIMAL_DIGITS:
        wide = pa.decimal128(DECIMAL_DIGITS, kind.scale)
        return f"DECIMAL({DECIMAL_DIGITS},{kind.scale})", array.cast(wide)
    if types.is_date(kind):
        return "DATE", array.cast(pa.date32())
    if types.is_time(kind):
        return "TIME", array.cast(pa.time64("us"))
    if types.is_timestamp(kind):
        name = "TIMESTAMPTZ" if kind.tz else "TIMESTAMP"
        try:
            return name, array.cast(pa.timestamp("us", kind.tz))
        except pa.ArrowInvalid:
            return name + "_NS", array
    if types.is_string(kind) or types.is_large_string(kind):
        return "STRING", array.cast(pa.string())
    if types.is_binary(kind) or types.is_large_binary(kind):
        return "BINARY", array.cast(pa.binary())
    return None


def as_text(cells: Any) -> tuple[str, pa.Array]:
    """For what has no such type: lists, dicts, durations and mixtures."""
    cells = [plain(cell) for cell in cells]
    if all(cell is None or isinstance(cell, str) for cell in cells):
        return "STRING", pa.array(cells, pa.string())
    return "JSON", pa.array(
        [None if cell is None else to_json(cell) for cell in cells], pa.binary()
    )


def encode_column(cells: Any) -> bytes:
    """A Series or a list as a column, less its name."""
    try:
        array = pa.array(cells, from_pandas=True)
        array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        settled = settle_type(array)
    except (pa.ArrowException, OverflowError):
        settled = None
    name, array = settled or as_text(cells.to_pylist() if isinstance(cells, pa.Array) else cells)
    start, rows = array.offset, len(array)
    body = [array.is_valid().to_numpy(zero_copy_only=False).tobytes()]
    if array.null_count == rows and (rows or not settled):
        name = "NULL"
    elif not rows:
        name = "NULL" if name in ("STRING", "DOUBLE") else name  # What pandas gives for no data.
    elif name in ("STRING", "BINARY", "JSON"):
        _, offsets, text = array.buffers()
        ends = np.frombuffer(offsets, np.int32)[start : start + rows + 1]
        body += [(ends[1:] - ends[0]).tobytes(), text[ends[0] : ends[-1]] if text else b""]
    else:
        width = array.type.byte_width
        body.append(array.buffers()[1][start * width : (start + rows) * width])
    return b"".join([b"\0", name.encode(), b"\0", SIZE(sum(map(len, body))), *body])


def encode_scalar(value: Any) -> bytes:
    return encode_column([value])


def named_levels(frame: Any) -> list[tuple[Any, Any]]:
    """The levels of the index that have names, less those that a column repeats."""
    levels = []
    for position, name in enumerate(frame.index.names):
        if name is not None:
            level = frame.index.get_level_values(position)
            namesakes = (cells for other, cells in frame.items() if other == name)
            if not any(level.equals(pd.Index(cells)) for cells in namesakes):
                levels.append((free_name(name, list(frame.columns)), level))
    return levels


def index_columns(frame: Any) -> list[tuple[Any, Any]]:
    """describe() and groupby() put labels in the index. Unnamed integers only count rows."""
    if not len(frame):
        return []
    index = frame.index
    unnamed = (index.get_level_values(at) for at, name in enumerate(index.names) if name is None)
    labels = [("index", level) for level in unnamed if level.inferred_type != "integer"]
    return named_levels(frame) + labels


def holds_only(cells: Any, label: Any) -> bool:
    return bool(cells.isna().all() if label is None else cells.isin([label]).all())


def encode_frame(frame: Any, labels: dict[str, Any]) -> bytes:
    columns: dict[bytes, Any] = {}

    def add(name: Any, cells: Any) -> None:
        text = encode_name("_".join(filter(None, map(str, name))) if type(name) is tuple else name)
        while text in columns:
            text += b"_"
        columns[text] = cells

    returned = [*index_columns(frame), *frame.items()]
    names = [name for name, _ in returned]
    for name, label in labels.items():
        if not any(name == other and holds_only(cells, label) for other, cells in returned):
            add(free_name(name, names), pa.repeat(pa.scalar(label, from_pandas=True), len(frame)))
    for name, cells in returned:
        add(name, cells)
    body = b"".join(name + encode_column(cells) for name, cells in columns.items())
    check_size(len(body))
    return RECORDS + SIZE(len(frame)) + body
