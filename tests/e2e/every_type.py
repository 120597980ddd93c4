"""A table of every type, in shapes that call for every encoding, and a way to ingest it."""

import functools
import io
from decimal import Context, Decimal

import numpy as np
import pyarrow as pa
import pyarrow.csv


def viewed_as(kind, dtype="i8"):
    return lambda numbers: pa.array(numbers.astype(dtype)).view(kind)


def nanoseconds(zone):
    """Text input is read to the microsecond."""
    return lambda numbers: pa.array(numbers * 1000).view(pa.timestamp("ns", zone))


def decimals(precision, scale):
    factor = 10 ** max(precision - 18, 0)
    return lambda numbers: pa.array(
        [Decimal(number * factor).scaleb(-scale, Context(prec=38)) for number in numbers.tolist()],
        pa.decimal128(precision, scale),
    )


def texts(numbers):
    """Empty, short, and longer than a Parquet bound."""
    return pa.array([f"{'é' * (n % 45)}{n}" if n % 7 else "" for n in numbers.tolist()])


MICROSECONDS = (-(2**55), 2**57)
# Each type's least and greatest number, and how numbers become its values.
TYPES = {
    "STRING": (0, 2**40, texts),
    "BINARY": (0, 2**40, lambda numbers: texts(numbers).cast(pa.binary())),
    "BOOLEAN": (0, 9, lambda numbers: pa.array(numbers % 2 == 1)),
    "INTEGER": (-(2**31), 2**31 - 1, viewed_as(pa.int32(), "i4")),
    "BIGINT": (-(2**63), 2**63 - 1, viewed_as(pa.int64())),
    "UBIGINT": (-(2**63), 2**63 - 1, viewed_as(pa.uint64())),
    "FLOAT": (-(2**30), 2**30, lambda numbers: pa.array((numbers / 7).astype("f4"))),
    "DOUBLE": (-(2**60), 2**60, lambda numbers: pa.array(numbers / 7)),
    "DECIMAL(9,2)": (1 - 10**9, 10**9 - 1, decimals(9, 2)),
    "DECIMAL(18,4)": (1 - 10**18, 10**18 - 1, decimals(18, 4)),
    "DECIMAL(38,6)": (1 - 10**18, 10**18 - 1, decimals(38, 6)),
    "DATE": (-300_000, 300_000, viewed_as(pa.date32(), "i4")),
    "TIME": (0, 86_399_999_999, viewed_as(pa.time64("us"))),
    "TIMESTAMP": (*MICROSECONDS, viewed_as(pa.timestamp("us"))),
    "TIMESTAMPTZ": (*MICROSECONDS, viewed_as(pa.timestamp("us", "UTC"))),
    "TIMESTAMP_NS": (-(2**52), 2**52, nanoseconds(None)),
    "TIMESTAMPTZ_NS": (-(2**52), 2**52, nanoseconds("UTC")),
}


def shapes(random, least, greatest, rows):
    """{name: (numbers, which of them are null)}"""
    spread = random.integers(least, greatest, rows, endpoint=True)
    spread[:2] = least, greatest
    row = np.arange(rows)
    return {
        "spread": (spread, row < 0),
        "few": (random.choice(spread[:9], rows), random.random(rows) < 0.5),
        "runs": (spread[row // 50], row % 400 < 100),
        "rising": (np.cumsum(random.integers(0, 9, rows)) - 5 * (least < 0), row % 97 == 0),
        "constant": (np.full(rows, greatest), row < 0),
        "empty": (spread, row >= 0),
    }


def with_nulls(values, nulls):
    return values.take(pa.array(np.arange(len(values)), mask=nulls))


@functools.cache
def every_type(rows):
    """The table. A column's name is its type's, a space, and its shape's."""
    random = np.random.default_rng(1)
    return pa.table(
        {
            f"{name} {shape}": with_nulls(convert(numbers), nulls)
            for name, (least, greatest, convert) in TYPES.items()
            for shape, (numbers, nulls) in shapes(random, least, greatest, rows).items()
        }
    )


def ingest(project, table, *args, format="parquet", types=None, options=None, **performance):
    """Ingests `table` as t, by way of CSV. Types default to the first words of the names."""
    text = io.BytesIO()
    pyarrow.csv.write_csv(table, text)
    project.write("t.csv", text.getvalue())
    schema = types or {name: name.split()[0] for name in table.column_names}
    project.config(
        {
            "dataset_name": "output",
            "storage": {"format": format},
            "performance": performance,
            "tables": [{"name": "t", "path": "t.csv", "schema": schema, **(options or {})}],
        }
    )
    return project.run("run", *args)
