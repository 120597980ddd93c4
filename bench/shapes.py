"""The columns of each kind of table. Every one starts with an ascending id."""

from collections.abc import Callable

import polars as pl

from bench.values import ACCENTED, CYRILLIC, HAN, Values, digits

Columns = dict[str, pl.Series]
Shape = Callable[[Values], Columns]

REGIONS = 200
PROVIDERS = 5000
CENSUS_WIDTHS = {"id": 9} | {f"v{i:02}": (2, 4, 1, 3, 6, 2, 5, 1, 7, 3)[i % 10] for i in range(39)}


def claims(v: Values) -> Columns:
    served = v.dates()
    return {
        "id": v.ids(),
        "member": v.integers(100_000_000, 103_000_000),
        "provider": v.integers(10_000, 10_000 + PROVIDERS),
        "served": served,
        "submitted": v.times_after(served),
        "billed": v.amounts(),
        "paid": v.with_gaps(v.amounts(), 0.08),
        "diagnosis": v.choices(*"IEMJKRZFNG") + v.codes("", 90) + "." + v.codes("", 10),
        "region": v.codes("R", REGIONS),
        "name": v.names(3000) + " " + v.names(40000),
        "address": v.addresses(),
        "zip": digits(v.ranks(20000) * 7919 % 99000 + 501, 5),
    }


def hot_claims(v: Values) -> Columns:
    """Nine rows in ten have the same region."""
    columns = claims(v)
    return columns | {"region": v.with_gaps(columns["region"], 0.9).fill_null("HOT")}


def voters(v: Values) -> Columns:
    """A voter file: who and where, then hundreds of flags, districts and scores, many sparse."""
    columns = {
        "id": v.ids(),
        "first_name": v.names(3000),
        "last_name": v.names(40000),
        "address": v.addresses(),
        "city": v.names(600),
        "registered": v.dates(),
    }
    kinds: list[tuple[str, Callable[[], pl.Series]]] = [
        ("voted", lambda: v.choices("P", "A", "E", "M")),
        ("district", lambda: v.ranks(400) + 1),
        ("party", lambda: v.choices("Democratic", "Republican", "Unaffiliated", "Green")),
        ("score", lambda: v.integers(0, 101)),
        ("ballot", lambda: v.choices("D", "R", "U")),
        ("area", lambda: v.names(150)),
        ("precinct", lambda: v.codes("P", 900)),
        ("changed", v.dates),
        ("value", v.amounts),
    ]
    for i in range(300 - len(columns)):
        name, make = kinds[i % len(kinds)]
        columns[f"{name}_{i}"] = v.with_gaps(make(), 0.1 + 0.8 * (i * 7 % 20) / 19)
    return columns


def reviews(v: Values) -> Columns:
    return {
        "id": v.ids(),
        "author": v.names(40000) + ", " + v.names(3000),
        "category": v.names(40),
        "stars": v.ranks(5) + 1,
        "title": v.prose(4, marks=('"{}"',)),
        "body": v.prose(22, marks=("{},", '"{}"', "{}.\n")),
    }


def census(v: Values) -> Columns:
    """Coded answers in the narrow fields, and quantities in the wide ones."""
    return {
        name: v.ranks(min(10**width, 500)) if width < 5 else v.integers(0, 10 ** (width - 1) * 3)
        for name, width in CENSUS_WIDTHS.items()
    } | {"id": v.ids()}


def notes(v: Values) -> Columns:
    return {"id": v.ids(), "written": v.dates(), "note": v.prose(400, marks=("{},", "{}."))}


def multilingual(v: Values) -> Columns:
    return {
        "id": v.ids(),
        "name": v.names(3000, ACCENTED) + " " + v.names(40000, ACCENTED),
        "city": v.names(600, HAN),
        "russian": v.prose(8, CYRILLIC),
        "chinese": v.prose(6, HAN),
    }


def measurements(v: Values) -> Columns:
    return {"id": v.ids()} | {f"x{i}": v.doubles(10.0 ** (i - 4)) for i in range(10)}


def survey(v: Values) -> Columns:
    kinds = [
        lambda: v.ranks(7),
        lambda: v.integers(0, 1000),
        lambda: v.choices("agree", "neutral", "disagree"),
        v.amounts,
    ]
    return {"id": v.ids()} | {f"q{i}": kinds[i % len(kinds)]() for i in range(1999)}
