"""Hands a DataFrame to the workers, so that they get it back as it was."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
import pyarrow as pa

# The workers know these too, in fairway_runner/conversion.py.
PICKLED, CODED = "fairway.pickled", "fairway.coded"
GROUP_NUMBER = "fairway.group"

BATCH_BYTES = 4 << 20
KEPT_BY_ARROW = ("string", "bytes", "boolean", "date", "decimal", "empty")


def needs_pickling(cells: pd.Series | pd.Index) -> bool:
    """Arrow would merge dicts' keys, make arrays of sets, round integers and refuse mixtures."""
    return cells.dtype == object and pd.api.types.infer_dtype(cells) not in KEPT_BY_ARROW


def number_groups(frame: pd.DataFrame, by: list[Any]) -> tuple[Any, list[Any]] | None:
    """Each row's group and the groups' keys, if only pandas can order or name those."""
    if not all(name in frame or name in frame.index.names for name in by):
        return None
    keys = [
        frame[name] if name in frame else pd.Series(frame.index.get_level_values(name), frame.index)
        for name in by
    ]
    own_types = pd.CategoricalDtype, pd.PeriodDtype, pd.IntervalDtype
    if not any(isinstance(key.dtype, own_types) or needs_pickling(key) for key in keys):
        return None
    numbers = frame.groupby(keys, observed=True, dropna=False).ngroup().to_numpy()
    firsts = np.unique(numbers, return_index=True)[1]
    cells = (key.iloc[firsts].astype(object) for key in keys)
    labels = list(zip(*(column.where(column.notna(), None) for column in cells), strict=True))
    return numbers, labels if len(by) > 1 else [label for (label,) in labels]


def to_arrow(frame: pd.DataFrame) -> pa.Table:
    notes: dict[int, dict[str, bytes]] = {}
    stored = frame.copy(deep=False)
    for at, (_, cells) in enumerate(frame.items()):
        if isinstance(cells.dtype, pd.CategoricalDtype):  # Arrow cannot restore those of cut().
            notes[at] = {CODED: cloudpickle.dumps(cells.dtype)}
            stored.isetitem(at, cells.cat.codes.to_numpy())
        elif needs_pickling(cells):
            notes[at] = {PICKLED: b""}
            stored.isetitem(at, np.array(list(map(cloudpickle.dumps, cells)), object))
    table = pa.Table.from_pandas(stored, preserve_index=True)
    for at, note in notes.items():
        table = table.set_column(at, table.field(at).with_metadata(note), table[at])
    return table


def save_frame(path: Path, frame: pd.DataFrame, by: Sequence[Any]) -> list[Any] | None:
    """Returns the groups' keys if the workers must group by GROUP_NUMBER in their place."""
    table = to_arrow(frame)
    numbered = number_groups(frame, list(by))
    if numbered:
        table = table.append_column(GROUP_NUMBER, pa.array(numbered[0]))
    with pa.ipc.new_file(str(path), table.schema) as writer:
        writer.write_table(table, max(len(table) * BATCH_BYTES // max(table.nbytes, 1), 1))
    return numbered[1] if numbered else None
