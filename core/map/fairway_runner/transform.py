"""Runs a transformation's transform(df) on shares of a table. The plan is JSON on stdin."""

from __future__ import annotations

import json
import os
import sys
import traceback
import uuid
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fairway_runner.channel import UsageError
from fairway_runner.conversion import Converter
from fairway_runner.frames import index_columns, named_levels
from fairway_runner.function import load_source
from fairway_runner.imports import Imports
from fairway_runner.tables import Table


def is_only_text(dtype: Any) -> bool:
    """Parquet would make bare integers of periods and durations, and refuses what cut() makes."""
    if isinstance(dtype, pd.CategoricalDtype):
        return is_only_text(dtype.categories.dtype)
    return isinstance(dtype, (pd.PeriodDtype, pd.IntervalDtype)) or dtype.kind == "m"


def to_table(value: Any) -> pa.Table | None:
    """Keeps the labels of an index, such as groupby() and describe() make, as columns."""
    if value is None or isinstance(value, pa.Table):
        return value
    if isinstance(value, pd.Series):
        value = value.to_frame()
    if not isinstance(value, pd.DataFrame):
        raise UsageError(f"transform() returned a {type(value).__name__}", "return a DataFrame")
    frame = value.copy(deep=False)
    for position, (name, level) in enumerate(index_columns(value) or named_levels(value)):
        frame.insert(position, name, level, allow_duplicates=True)
    for position, (_, cells) in enumerate(frame.items()):
        if is_only_text(cells.dtype):
            frame.isetitem(position, cells.astype(str).astype("string").where(cells.notna()))
    names = ("_".join(filter(None, map(str, n))) if type(n) is tuple else str(n) for n in frame)
    return pa.Table.from_pandas(frame.set_axis(list(names), axis=1), preserve_index=False)


def save(table: pa.Table | None, path: str) -> None:
    draft = f"{path}.{uuid.uuid4().hex}"
    with open(draft, "wb") as file:
        if table is not None and table.num_columns:
            pq.write_table(table, file, row_group_size=1 << 17)
        file.flush()
        os.fsync(file.fileno())
    os.replace(draft, path)


def run(plan: dict[str, Any]) -> None:
    imports = Imports(plan["imports"])
    function = load_source(plan["path"], "transform", plan["source"].encode())
    for share in plan["shares"]:
        table = Table({**plan, "files": share["files"]})
        rows = table.join([table.read_unit(unit) for unit in table.list_units()])
        frame = Converter(table.schema).convert(rows)
        del rows
        result = to_table(function(frame))
        imports.note()
        save(result, share["output"])


def serve() -> None:
    try:
        run(json.load(sys.stdin.buffer))
    except UsageError as error:
        sys.exit("; ".join(filter(None, error.args)))
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals["__name__"].startswith("fairway_runner"):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        sys.exit(1)
