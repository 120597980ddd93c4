"""The ways to share a table among tasks. A survey tells every process where the rows lie."""

from __future__ import annotations

import bisect
import functools
import itertools
import json
import os
import uuid
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fairway_runner.channel import UsageError
from fairway_runner.conversion import Converter
from fairway_runner.shuffle import Shuffle
from fairway_runner.tables import Table, Unit

# Pieces depend on the table alone, so that a run can resume on other workers.
PIECES_WANTED = 16
PIECE_BYTES = 8 << 20, 256 << 20
# Making a DataFrame costs as much as copying thousands of rows, so small groups share one.
BLOCK_ROWS = 1 << 14
BLOCK_GROUPS = 256
COPIES_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3


class Whole:
    """One task, which gets every row."""

    def __init__(self, plan: dict[str, Any], staging: str) -> None:
        self.plan = plan
        self.table = Table(plan)
        self.survey_path = os.path.join(staging, "units.json")

    def survey(self) -> int:
        draft = f"{self.survey_path}.{uuid.uuid4().hex}"
        with open(draft, "w") as file:
            json.dump(self.table.list_units(), file)
        os.replace(draft, self.survey_path)
        return self.count()

    @functools.cached_property
    def units(self) -> list[Unit]:
        with open(self.survey_path) as file:
            return [Unit(*unit) for unit in json.load(file)]

    @functools.cached_property
    def converter(self) -> Converter:
        return Converter(self.table.schema)

    def count(self) -> int:
        return 1

    def read_units(self, units: list[Unit]) -> pa.Table:
        return self.table.join([self.table.read_unit(unit) for unit in units])

    def take(self, task: int) -> tuple[str, dict[str, Any], pd.DataFrame]:
        """The task's name, the columns that label its result, and its rows."""
        return "", {}, self.converter.convert(self.read_units(self.units))


class Chunks(Whole):
    def __init__(self, plan: dict[str, Any], staging: str) -> None:
        super().__init__(plan, staging)
        self.read_unit = functools.lru_cache(maxsize=1)(self.table.read_unit)

    @functools.cached_property
    def starts(self) -> list[int]:
        return list(itertools.accumulate((unit.rows for unit in self.units), initial=0))

    def count(self) -> int:
        return -(-self.starts[-1] // int(self.plan["rows"]))

    def take(self, task: int) -> tuple[str, dict[str, Any], pd.DataFrame]:
        starts = self.starts
        first = task * self.plan["rows"]
        end = min(first + self.plan["rows"], starts[-1])
        parts = [
            self.read_unit(self.units[at])[max(first - starts[at], 0) : end - starts[at]]
            for at in range(bisect.bisect_right(starts, first) - 1, bisect.bisect_left(starts, end))
        ]
        frame = self.converter.convert(self.table.join(parts))
        if not self.converter.keeps_index:
            frame.index = pd.RangeIndex(first, end)
        return f"rows {first + 1} to {end}", {}, frame


class Groups(Whole):
    def __init__(self, plan: dict[str, Any], staging: str) -> None:
        super().__init__(plan, staging)
        self.staging = staging
        self.block: Any = None
        self.block_first = 0
        self.block_keys: list[tuple[Any, ...]] = []

    def find_columns(self, option: str) -> list[str]:
        """Names match in any letter case, as they do in a config."""
        names = self.table.schema.names
        folded = {name.casefold(): name for name in names} | {name: name for name in names}
        found = [folded.get(name, folded.get(name.casefold())) for name in self.plan[option]]
        for name, column in zip(self.plan[option], found):
            if column is None:
                raise UsageError(f"the table has no column {name!r}", f"it has {', '.join(names)}")
            if pa.types.is_nested(self.table.schema.field(column).type):
                raise UsageError(f"the column {name!r} is nested, so it has no order", "")
        return list(dict.fromkeys(column for column in found if column is not None))

    @functools.cached_property
    def shuffle(self) -> Shuffle:
        return Shuffle(self.staging, self.find_columns("by"))

    @functools.cached_property
    def order_by(self) -> list[str]:
        return self.find_columns("order_by")

    @functools.cached_property
    def pieces(self) -> list[list[Unit]]:
        least, most = PIECE_BYTES
        wanted = min(max(sum(unit.size for unit in self.units) // PIECES_WANTED, least), most)
        pieces: list[list[Unit]] = []
        size = wanted
        for unit in self.units:
            if size >= wanted:
                pieces.append([])
                size = 0
            pieces[-1].append(unit)
            size += unit.size
        return pieces

    def count(self) -> int:
        self.find_columns("by")
        self.find_columns("order_by")
        return len(self.pieces)

    def split(self, piece: int, **options: Any) -> int:
        self.shuffle.split(piece, self.read_units(self.pieces[piece]), **options)
        return 0

    def merge(self, bucket: int, **options: Any) -> int:
        self.shuffle.merge(bucket, **options)
        return 0

    def index(self, _: int, **options: Any) -> int:
        return self.shuffle.index(len(self.pieces), **options)

    def load_block(self, first: int) -> None:
        ends = np.cumsum(self.shuffle.sizes[first : first + BLOCK_GROUPS])
        count = max(int(np.searchsorted(ends, BLOCK_ROWS, "right")), 1)
        self.block_keys = []
        self.block = self.converter.convert(self.shuffle.read(first, first + count))
        if count > 1:  # This joins the columns of each type, so that slices cost less.
            self.block = self.block.copy()
        self.block_first, self.block_bounds = first, [0, *ends[:count].tolist()]
        self.block_keys = self.shuffle.keys(first, first + count)

    def take(self, task: int) -> tuple[str, dict[str, Any], pd.DataFrame]:
        if not 0 <= task - self.block_first < len(self.block_keys):
            self.load_block(task)
        at = task - self.block_first
        labels = dict(zip(self.shuffle.by, self.block_keys[at]))
        if len(self.block_keys) == 1:
            frame, self.block, self.block_keys = self.block, None, []
        else:  # The function may change it, and then be retried.
            frame = self.block.iloc[self.block_bounds[at] : self.block_bounds[at + 1]]
            frame = frame if COPIES_ON_WRITE else frame.copy()
        if self.order_by:
            frame = frame.sort_values(self.order_by, kind="stable")
        if not self.converter.keeps_index:
            frame.index = pd.RangeIndex(len(frame))
        return ", ".join(f"{name}={key}" for name, key in labels.items()), labels, frame
