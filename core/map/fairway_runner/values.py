"""Encodes what a function returned as a small table: core/map/value.h gives the layout."""

from __future__ import annotations

import struct
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any

SCALAR, RECORDS = b"s", b"r"
VALUE_LIMIT = 1 << 30
SIZE = struct.Struct("=Q").pack
ONE_ROW = SIZE(1)
INTEGER = struct.Struct("=QBq").pack
REAL = struct.Struct("=QBd").pack
TEXT = struct.Struct("=QBI").pack
SIMPLE = (type(None), bool, int, float, str)
TYPED_BY_ARROW = ("date", "datetime", "time", "Timestamp", "Decimal")


def encode_name(name: object) -> bytes:
    return str(name).replace("\0", " ").encode(errors="backslashreplace")


def check_size(size: int) -> None:
    if size > VALUE_LIMIT:
        raise ValueError("a task's result may be at most 1 GiB: write it to a file instead")


def encode_text(type_name: bytes, text: bytes) -> bytes:
    check_size(len(text))
    return b"\0" + type_name + b"\0" + TEXT(5 + len(text), 1, len(text)) + text


def plain(value: Any) -> Any:
    """What JSON can hold of a value. NaN is null there, as it is in pandas."""
    if isinstance(value, float):
        return None if value != value else value if abs(value) < float("inf") else str(value)
    if isinstance(value, SIMPLE):
        return value
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset, range)):
        return [plain(item) for item in value]
    if isinstance(value, (bytes, bytearray)):
        return value.hex()
    if is_missing(value):
        return None
    if is_pandas(value, "DataFrame"):
        return plain(value.to_dict("records"))
    if is_pandas(value, "Series"):
        return plain(value.to_dict())
    if hasattr(value, "__dataclass_fields__"):
        return {name: plain(getattr(value, name)) for name in value.__dataclass_fields__}
    if getattr(getattr(value, "dtype", None), "kind", "") in ("M", "m"):
        # tolist() would turn nanosecond times into integers.
        return plain(list(value)) if value.ndim else None if value != value else str(value)
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if hasattr(value, "__next__") or " at 0x" in str(value):
        raise TypeError(f"a result cannot hold a {type(value).__name__}: return plain data")
    return str(value)


def is_pandas(value: Any, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def is_missing(value: Any) -> bool:
    return type(value).__name__ in ("NAType", "NaTType")


def has_arrow() -> bool:
    from importlib.util import find_spec

    return find_spec("pyarrow") is not None


def to_json(value: Any) -> bytes:
    import json

    return json.dumps(plain(value), ensure_ascii=False).encode(errors="backslashreplace")


def encode_cell(value: Any) -> bytes:
    """A column of one row, less its name."""
    if value is None:
        return b"\0NULL\0" + ONE_ROW + b"\0"
    if isinstance(value, str):
        try:
            return encode_text(b"STRING", value.encode())
        except UnicodeEncodeError:  # Such as a file name that is not UTF-8.
            return encode_text(b"BINARY", value.encode(errors="surrogateescape"))
    if isinstance(value, bool):
        return b"\0BOOLEAN\0" + SIZE(2) + bytes((1, value))
    if isinstance(value, int) and -(1 << 63) <= value < 1 << 63:
        return b"\0BIGINT\0" + INTEGER(9, 1, value)
    if isinstance(value, float):
        return b"\0DOUBLE\0" + REAL(9, 1, value)
    if isinstance(value, (bytes, bytearray)):
        return encode_text(b"BINARY", bytes(value))
    if type(value).__name__ in TYPED_BY_ARROW and has_arrow():
        from fairway_runner.frames import encode_scalar

        return encode_scalar(value)
    simple = plain(value)
    if simple is not value and isinstance(simple, SIMPLE):
        return encode_cell(simple)
    return encode_text(b"JSON", to_json(simple))


def free_name(name: str, taken: Container[Any]) -> str:
    while name in taken:
        name = f"_{name}"
    return name


def encode_value(value: Any, labels: dict[str, Any] | None = None) -> bytes:
    """A DataFrame is a table, a dict or a Series is a row, and anything else is one cell.

    `labels` come first, as columns of their own, unless the value has those very columns.
    """
    if not labels and type(value) in SIMPLE:
        return SCALAR + ONE_ROW + b"value" + encode_cell(value)
    if is_pandas(value, "Series"):
        is_record = value.index.inferred_type == "string" and value.index.is_unique
        value = value.to_dict() if is_record else as_frame(value)
    if is_pandas(value, "DataFrame"):
        from fairway_runner.frames import encode_frame

        return encode_frame(value, labels or {})
    is_row = isinstance(value, dict) and all(isinstance(key, str) for key in value)
    returned = value if is_row else {"value": value}
    cells = {}
    for name, label in (labels or {}).items():
        is_repeated = is_row and name in value and plain(value[name]) == plain(label)
        cells[name if is_repeated else free_name(name, returned)] = label
    cells.update(returned)
    columns = b"".join(encode_name(name) + encode_cell(cell) for name, cell in cells.items())
    check_size(len(columns))
    return (RECORDS if is_row or labels else SCALAR) + ONE_ROW + columns


def as_frame(series: Any) -> Any:
    return series.to_frame("value" if series.name is None else series.name)


def encode_pickled(value: Any, *beside: Any) -> bytes:
    """For the Python package. `fairway results` shows a value that is not simple by its type.

    With anything `beside` it, which must be plain data, the pickle is a tuple of them all.
    """
    whole = (value, *beside) if beside else value
    if type(value) in SIMPLE:
        import pickle

        is_shown = type(value) is not str or (len(value) < 1000 and value.isprintable())
        data = pickle.dumps(whole)
    else:
        import cloudpickle

        is_shown, data = False, cloudpickle.dumps(whole)
    shown = encode_cell(value if is_shown else f"<{type(value).__name__}>")
    return SCALAR + ONE_ROW + b"value" + shown + b"pickle" + encode_text(b"PICKLE", data)
