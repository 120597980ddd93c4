"""Makes the DataFrames that the function gets."""

from __future__ import annotations

import pickle
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

# The Python package marks columns of pickles, and those of codes with their pickled dtype. It may
# add a last column that is only to group by.
PICKLED, CODED = b"fairway.pickled", b"fairway.coded"
GROUP_NUMBER = "fairway.group"

# Whether or not a task's rows have a null, so that every task sees the same types.
NULLABLE_TYPES = {
    pa.from_numpy_dtype(dtype.numpy_dtype): dtype
    for dtype in map(
        pd.api.types.pandas_dtype,
        ["boolean", *(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))],
    )
}


def is_numeric(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def convert_column(column: pa.ChunkedArray, dtype: Any) -> Any:
    if is_numeric(dtype):
        return np.require(column.to_numpy(), requirements="W")
    return dtype.__from_arrow__(column)


class Converter:
    """PyArrow works out the dtypes and labels anew for each table, which takes as long as copying
    50,000 rows. Where the columns allow, that is done once, and only they are converted."""

    def __init__(self, schema: pa.Schema) -> None:
        notes = list(enumerate(field.metadata or {} for field in schema))
        self.pickled = [at for at, note in notes if PICKLED in note]
        self.coded = {at: pickle.loads(note[CODED]) for at, note in notes if CODED in note}
        self.is_numbered = GROUP_NUMBER in schema.names
        if self.is_numbered:
            schema = schema.remove(len(schema) - 1)
        metadata = schema.pandas_metadata
        self.types_mapper = None if metadata else NULLABLE_TYPES.get
        self.keeps_index = bool(metadata)
        self.model = schema.empty_table().to_pandas(types_mapper=self.types_mapper)
        self.dtypes = list(self.model.dtypes)
        self.is_direct = all(
            is_numeric(d) or hasattr(d, "__from_arrow__") for d in self.dtypes
        ) and (
            not metadata
            or (is_numeric(self.model.index.dtype) and len(schema) == len(self.dtypes) + 1)
        )

    def convert(self, table: pa.Table) -> pd.DataFrame:
        """Nothing in the frame is read-only, or shared with another."""
        frame = self.to_frame(table.drop_columns(GROUP_NUMBER) if self.is_numbered else table)
        for at in self.pickled:
            cells = np.fromiter(map(pickle.loads, table[at].to_pylist()), object, len(table))
            frame.isetitem(at, pd.Series(cells, frame.index, object))
        for at, dtype in self.coded.items():
            frame.isetitem(at, pd.Categorical.from_codes(table[at].to_numpy(), dtype=dtype))
        return frame

    def to_frame(self, table: pa.Table) -> pd.DataFrame:
        if not self.is_direct or not len(table):
            return table.to_pandas(types_mapper=self.types_mapper).copy()
        cells = dict(enumerate(map(convert_column, table.columns, self.dtypes)))
        index = pd.RangeIndex(len(table))
        if self.keeps_index:
            labels = convert_column(table.columns[-1], self.model.index.dtype)
            index = pd.Index(labels, name=self.model.index.name, copy=False)
        frame = pd.DataFrame(cells, index, copy=False)
        frame.columns = self.model.columns.view()
        frame.attrs = self.model.attrs
        return frame
