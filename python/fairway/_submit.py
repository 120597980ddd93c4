import pickle
import struct
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, overload

import cloudpickle
import pandas as pd

from fairway import _outcomes, _program
from fairway._pool import Pool
from fairway._program import Engine, Function

# The standard pickler is several times as quick for these.
SIMPLE = {type(None), bool, int, float, str, bytes}


def is_label(value: Any) -> bool:
    return all(map(is_label, value)) if type(value) is tuple else pd.api.types.is_scalar(value)


def index_of(items: list[Any]) -> pd.Index:
    """The inputs themselves where they can label a row, and else their positions."""
    if items and all(type(item) is dict for item in items):
        names = list(dict.fromkeys(name for item in items for name in item))
        rows = [tuple(item.get(name) for name in names) for item in items]
        if names and all(map(is_label, rows)):
            index = pd.MultiIndex.from_tuples(rows, names=names)
            return index if len(names) > 1 else index.get_level_values(0)
    elif set(map(type, items)) <= SIMPLE or all(map(is_label, items)):
        column = _outcomes.column_of(items)
        return pd.Index(column, column.dtype, name="input")
    return pd.RangeIndex(len(items))


def list_inputs(inputs: Iterable[Any]) -> tuple[list[Any], pd.Index]:
    if isinstance(inputs, pd.DataFrame):
        return inputs.rename(columns=str).to_dict("records"), inputs.index
    if isinstance(inputs, (str, bytes, Mapping)):
        raise TypeError(f"inputs must be a list of inputs, not one {type(inputs).__name__}")
    items = list(inputs)
    return items, index_of(items)


def save_inputs(path: Path, items: list[Any]) -> None:
    size = struct.Struct("=Q").pack
    with path.open("wb") as file:
        for item in items:
            data = pickle.dumps(item) if type(item) in SIMPLE else cloudpickle.dumps(item)
            file.write(size(len(data)) + data)


@overload
def submit(
    fn: Function,
    inputs: Iterable[Any],
    *,
    max_workers: int | None = ...,
    max_retry: int = ...,
    timeout: float | None = ...,
    engine: Engine = ...,
    debug_mode: bool = ...,
    collect: Literal[True] = ...,
    ignore_exceptions: bool = ...,
    **constants: Any,
) -> pd.DataFrame: ...


@overload
def submit(
    fn: Function,
    inputs: Iterable[Any],
    *,
    max_workers: int | None = ...,
    max_retry: int = ...,
    timeout: float | None = ...,
    engine: Engine = ...,
    collect: Literal[False],
    **constants: Any,
) -> Pool: ...


def submit(
    fn: Function,
    inputs: Iterable[Any],
    *,
    max_workers: int | None = None,
    max_retry: int = 2,
    timeout: float | None = None,
    engine: Engine = "local",
    debug_mode: bool = False,
    collect: bool = True,
    ignore_exceptions: bool = False,
    **constants: Any,
) -> pd.DataFrame | Pool:
    """Calls `fn` on each input, and returns a DataFrame indexed by input.

    A dict, or a row of a DataFrame, gives named arguments, and `constants` go to every call.
    engine="remote" is a Slurm job, and then nodes, cpus, mem, time and the other sizing options
    are not constants. A failed task raises TaskError once all have run, unless
    `ignore_exceptions` asks for a column of errors. `debug_mode` calls `fn` on the first input
    alone, in this interpreter. With collect=False it returns a Pool at once.
    """
    place = _program.take_place(engine, constants)
    items, index = list_inputs(inputs)
    if debug_mode:
        calls = (fn(**constants | i) if type(i) is dict else fn(i, **constants) for i in items[:1])
        return _outcomes.frame_of(list(calls), index[:1])
    with _program.scratch_folder() as scratch:
        save_inputs(scratch / "inputs", items)
        words = [
            "map",
            _program.save_function(scratch, fn, constants),
            *_program.flags(inputs=scratch / "inputs", input_format="pickles"),
            *_program.flags(max_workers=max_workers, max_retry=max_retry, timeout=timeout),
            *place,
        ]
        if not collect:
            pool = Pool(_program.ask([*words, "--no-collect"], relays=True))
            pool._keep_index(index)
            return pool
        tasks = _program.fetch([*words, "--discard"], "pickles", relays=True)
    if not ignore_exceptions:
        _outcomes.raise_first_error(tasks, index)
    return _outcomes.results_of(tasks, index, ignore_exceptions)
