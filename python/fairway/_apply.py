"""A function over a table or an index. Each of these takes:

    parallel   False, None or 0 for one task at a time; True for the level's cap; or a number
    service    "LOW", "MEDIUM", "HIGH", or a level of the site's
    graphics   True or a folder: return a Drawn, with the figures that the function drew
    engine, max_retry, timeout and the sizing options, as submit() does

Other named arguments go to every call. A failed task raises TaskError once all have run.
"""

import os
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from fairway import _frames, _outcomes, _program
from fairway._errors import TaskError
from fairway._program import Function

# A DataFrame, the name of one of the project's tables, or the path of a Parquet file.
Data: TypeAlias = pd.DataFrame | str | os.PathLike[str]
Parallel = bool | int | None
Graphics = bool | str | os.PathLike[str]


class Drawn(NamedTuple):
    """What the call would return without graphics, and the PNG files by group, or else by task."""

    result: Any
    figures: dict[Any, list[Path]]


def save_data(scratch: Path, data: Data, by: Sequence[Any]) -> tuple[str, list[Any] | None]:
    """Returns what --table takes, and what save_frame() does."""
    if isinstance(data, pd.DataFrame):
        path = scratch / "table.arrow"
        return str(path), _frames.save_frame(path, data, by)
    if not isinstance(data, (str, os.PathLike)):
        raise TypeError(f"expected a DataFrame or a table's name, not {type(data).__name__}")
    return data if isinstance(data, str) else os.path.abspath(data), None


def names_of(columns: Any) -> list[Any]:
    return list(columns) if isinstance(columns, (list, tuple)) else [columns]


def apply(
    words: list[str],
    data: Data | None,
    fn: Function,
    gather: Callable[[dict[Any, Any]], Any],
    parallel: Parallel,
    service: str | None,
    graphics: Graphics,
    keywords: dict[str, Any],
    by: Sequence[Any] = (),
) -> Any:
    """`gather` gets the values by group, or else by the task's number from 1."""
    words = ["apply", *words, *_program.take_place(keywords.pop("engine", "local"), keywords)]
    if graphics is True:
        graphics = Path(".fairway", "figures", uuid.uuid4().hex)
    words += _program.flags(
        parallel=parallel or False,
        service=service,
        figures=graphics or None,
        max_retry=keywords.pop("max_retry", None),
        timeout=keywords.pop("timeout", None),
    )
    with _program.scratch_folder() as scratch:
        words += [_program.save_function(scratch, fn, keywords), "--discard"]
        table, keys = (None, None) if data is None else save_data(scratch, data, by)
        words += _program.flags(table=table)
        words += (f"--by={name}" for name in (by if keys is None else [_frames.GROUP_NUMBER]))
        tasks = _program.fetch(words, "pickles", relays=True)
    if error := _outcomes.first_error_of(tasks, None):
        if keys is not None:
            failed = keys[_outcomes.failures_of(tasks)["task"][0].as_py() - 1]
            error = TaskError(failed, error.error, error.traceback)
        raise error
    values, figures = {}, {}
    for number, (value, labels, paths) in enumerate(_outcomes.values_of(tasks), 1):
        key = labels if len(labels) > 1 else labels[0] if labels else number
        key = key if keys is None else keys[number - 1]
        values[key], figures[key] = value, list(map(Path, paths))
    return Drawn(gather(values), figures) if graphics else gather(values)


def join_chunks(values: dict[int, Any]) -> pd.DataFrame:
    parts = [value for value in values.values() if value is not None]
    if parts and all(isinstance(part, (pd.DataFrame, pd.Series)) for part in parts):
        return pd.DataFrame(pd.concat(parts))
    if parts and all(isinstance(part, np.ndarray) and part.ndim in (1, 2) for part in parts):
        cells = np.concatenate(parts)
        return pd.DataFrame(cells if cells.ndim == 2 else {"value": cells})
    return _outcomes.frame_of(list(values.values()), None)


def row_apply(
    data: Data,
    fn: Function,
    rows: int | None = None,
    *,
    parallel: Parallel = False,
    service: str | None = None,
    graphics: Graphics = False,
    **keywords: Any,
) -> pd.DataFrame | Drawn:
    """Calls `fn` on each chunk of `rows` rows (10,000 by default), and joins what it returns."""
    words = ["rows", *_program.flags(rows=rows)]
    return apply(words, data, fn, join_chunks, parallel, service, graphics, keywords)


def group_apply(
    data: Data,
    by: str | Sequence[str],
    fn: Function,
    *,
    order_by: str | Sequence[str] = (),
    parallel: Parallel = False,
    service: str | None = None,
    graphics: Graphics = False,
    **keywords: Any,
) -> Any:
    """Calls `fn` on each group, and returns a dict in order of key. Null is the key None."""
    words = ["groups", *(f"--order-by={name}" for name in names_of(order_by))]
    return apply(words, data, fn, dict, parallel, service, graphics, keywords, names_of(by))


def index_apply(
    times: int,
    fn: Function,
    *,
    parallel: Parallel = False,
    service: str | None = None,
    graphics: Graphics = False,
    **keywords: Any,
) -> Any:
    """Returns the list of fn(1) to fn(times)."""
    words = ["index", f"--times={times}"]
    return apply(words, None, fn, lambda v: list(v.values()), parallel, service, graphics, keywords)


def table_apply(
    data: Data,
    fn: Function,
    *,
    parallel: Parallel = False,
    service: str | None = None,
    graphics: Graphics = False,
    **keywords: Any,
) -> Any:
    """Returns what `fn` makes of the whole table."""
    return apply(["table"], data, fn, lambda v: v[1], parallel, service, graphics, keywords)


def do_eval(
    fn: Function,
    *,
    parallel: Parallel = False,
    service: str | None = None,
    graphics: Graphics = False,
    **keywords: Any,
) -> Any:
    """Returns what one call of `fn` does."""
    return apply(["once"], None, fn, lambda v: v[1], parallel, service, graphics, keywords)
