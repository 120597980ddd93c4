"""Turns the program's table of tasks into Python's values."""

import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairway._errors import TaskError

EXACT_IN_FLOAT = 1 << 53


def values_of(tasks: pa.Table) -> list[Any]:
    """None for a task that failed."""
    if "pickle" not in tasks.column_names:
        return [None] * len(tasks)
    return [data and pickle.loads(data) for data in tasks["pickle"].to_pylist()]


def failures_of(tasks: pa.Table) -> pa.Table:
    return tasks.filter(pc.is_valid(tasks["error"]))


def labels_of(tasks: pa.Table, index: pd.Index | None) -> pd.Index:
    """Each row's entry in the index of all inputs; without that, its input's position."""
    positions = tasks["task"].to_numpy() - 1
    return pd.Index(positions) if index is None else index.take(positions)


def first_error_of(tasks: pa.Table, index: pd.Index | None) -> TaskError | None:
    first = failures_of(tasks)[:1]
    if not first:
        return None
    row = first.to_pylist()[0]
    label = row["input"] or labels_of(first, index).tolist()[0]
    return TaskError(label, row["error"], row["traceback"] or "")


def raise_first_error(tasks: pa.Table, index: pd.Index | None = None) -> None:
    if error := first_error_of(tasks, index):
        raise error


def is_record(value: Any) -> bool:
    return (
        type(value) is pd.Series and value.index.inferred_type == "string" and value.index.is_unique
    )


def frame_of(values: Sequence[Any], index: pd.Index | None) -> pd.DataFrame:
    """Dicts and such Series are spread into columns. Anything else is the column `value`."""
    values = [value.to_dict() if is_record(value) else value for value in values]
    kinds = set(map(type, values))
    if kinds - {type(None)} == {dict}:
        names = dict.fromkeys(name for value in values for name in value or ())
        columns = {name: [(value or {}).get(name) for value in values] for name in names}
    else:
        columns = {"value": list(values)}
    frame = pd.DataFrame({k: column_of(v) for k, v in columns.items()}, range(len(values)))
    return frame if index is None else frame.set_axis(index)


def column_of(cells: list[Any]) -> pd.Series:
    """Left to itself, pandas would round integers that have a None or a float among them."""
    column = pd.Series(np.fromiter(cells, object, len(cells)), dtype=object)
    if set(map(type, cells)) != {int, type(None)}:
        inferred = column.infer_objects()
        is_rounded = inferred.dtype.kind in "fc" and any(
            isinstance(cell, (int, np.integer)) and abs(int(cell)) > EXACT_IN_FLOAT
            for cell in cells
        )
        return column if is_rounded else inferred
    try:
        return pd.Series(
            pa.array(cells, pa.int64()).to_pandas(types_mapper=lambda _: pd.Int64Dtype())
        )
    except OverflowError:
        return column


def results_of(tasks: pa.Table, index: pd.Index | None, with_errors: bool) -> pd.DataFrame:
    frame = frame_of(values_of(tasks), labels_of(tasks, index))
    if with_errors:
        name = "error"
        while name in frame.columns:
            name = f"_{name}"
        frame[name] = pd.array(tasks["error"].to_pylist(), dtype="string")
    return frame
