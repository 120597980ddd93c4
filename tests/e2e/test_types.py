"""Inferred and declared types, drifting columns, and columns that come from names."""

import csv
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest

TINY_SPLITS = {"split_size_mb": 0.004}


def configure(project, performance=None, **table):
    project.config(
        {"performance": performance or {}, "tables": [{"name": "t", "path": "raw", **table}]}
    )


def ingest(project, files, code=0, **table):
    for name, text in files.items():
        project.write(f"raw/{name}", text)
    configure(project, **table)
    return project.run("run", code=code)


def rejects(project):
    (path,) = (project.root / "manifest").rglob("*.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_declared_date_may_be_eight_digits(project):
    schema = {"d": "DATE"}
    ingest(
        project, {"a.csv": "d\n20240131\n2024-2-1\n" + "2024-03-01\n19991231\n" * 20}, schema=schema
    )
    days = [date(2024, 1, 31), date(2024, 2, 1), *[date(2024, 3, 1), date(1999, 12, 31)] * 20]
    assert project.read("t")["d"].to_pylist() == days
    for other in ("01022011", "2024111"):
        result = ingest(project, {"a.csv": f"d\n{other}\n"}, 115, schema=schema)
        assert "read_options.date_format" in result.stderr


LATE_VALUES = {
    "to_double": ("1", "2.5", pa.float64(), 1.0, 2.5),
    "to_text": ("1.50", "x", pa.string(), "1.50", "x"),
    "padded": ("1", "02134", pa.string(), "1", "02134"),
    "beyond_64": ("1", "9" * 20, pa.string(), "1", "9" * 20),
    "above_2_53": ("0.5", "9007199254740993", pa.string(), "0.5", "9007199254740993"),
    "namibia": ("NA", "ZA", pa.string(), "NA", "ZA"),
    "missing": ("NA", "7", pa.int64(), None, 7),
    "empty": ("", "true", pa.bool_(), None, True),
    "quoted_empty": ('""', "x", pa.string(), "", "x"),
    "quoted_null": ('""', "3", pa.int64(), None, 3),
    "to_timestamp": (
        "2024-01-31",
        "2024-01-31 10:00:00.5",
        pa.timestamp("us"),
        datetime(2024, 1, 31),
        datetime(2024, 1, 31, 10, 0, 0, 500000),
    ),
    "zoned": (
        "2024-01-31T10:00:00Z",
        "2024-01-31T10:00:00+02:00",
        pa.timestamp("us", "UTC"),
        datetime(2024, 1, 31, 10, tzinfo=UTC),
        datetime(2024, 1, 31, 8, tzinfo=UTC),
    ),
    "zones_mixed": (
        "2024-01-31T10:00Z",
        "2024-01-31T10:00",
        pa.string(),
        "2024-01-31T10:00Z",
        "2024-01-31T10:00",
    ),
    "day_first": ("01/02/2024", "31/01/2024", pa.date32(), date(2024, 2, 1), date(2024, 1, 31)),
    "month_first": ("01/02/2024", "1/31/2024", pa.date32(), date(2024, 1, 2), date(2024, 1, 31)),
    "thousands": ('"1,234"', '"1,053.5"', pa.float64(), 1234.0, 1053.5),
}


def test_the_last_row_of_the_last_file_decides(project):
    header = ",".join(LATE_VALUES) + "\n"
    usual = ",".join(case[0] for case in LATE_VALUES.values()) + "\n"
    last = ",".join(case[1] for case in LATE_VALUES.values()) + "\n"
    files = {"a.csv": header + usual * 1500, "b.csv": header + usual * 1500 + last}
    ingest(project, files, performance={"split_size_mb": 0.05})
    table = project.read("t")
    for name, (_, _, kind, usual_value, last_value) in LATE_VALUES.items():
        assert table[name].type == kind, name
        assert table[name].to_pylist() == [usual_value] * 3000 + [last_value], name

    widened = project.digests("t")
    project.run("run", "--force", "--workers", "1")
    assert project.digests("t") == widened


def test_a_late_word_among_numbers_is_pointed_out_once(project):
    rows = "id,fee,town\n" + "1,2,Bonn\n" * 3000
    files = {"a.csv": rows, "b.csv": rows + "Total,2.5,7\n", "c.csv": rows + "Total,1,x\n"}
    said = ingest(project, files).stderr
    assert 'column "id" is STRING, since raw/b.csv has a value that is not BIGINT' in said
    assert said.count("is STRING") == 1

    said = ingest(project, files, read_options={"null_values": ["Total"]}).stderr
    assert "is STRING" not in said
    assert project.read("t")["id"].type == pa.int64()


@pytest.mark.parametrize(
    ("text", "option", "read_options", "value"),
    [
        ("01/02/2024", "date_format", {"date_format": "%d/%m/%Y"}, date(2024, 2, 1)),
        ("01-02-2024", "date_format", {"date_format": "%e/%m/%Y"}, date(2024, 2, 1)),
        ("1/23/20", "date_format", {"date_format": "%m/%d/%y"}, date(2020, 1, 23)),
        ("1,234", "decimal", {"decimal": ","}, 1.234),
        ("1,234", "thousands", {"thousands": ","}, 1234),
    ],
)
def test_what_is_not_settled_stays_text_and_names_its_option(
    project, text, option, read_options, value
):
    result = ingest(project, {"a.csv": f"id;v\n1;{text}\n"})
    assert project.rows("t") == [{"id": 1, "v": text}]
    assert f"read_options.{option}" in result.stderr
    ingest(project, {}, read_options=read_options)
    assert project.rows("t") == [{"id": 1, "v": value}]


def test_a_point_is_in_doubt_beside_decimal_commas(project):
    result = ingest(project, {"a.csv": "rate;count\n12,5;1.234\n"})
    assert project.rows("t") == [{"rate": 12.5, "count": "1.234"}]
    assert '"count" stays STRING' in result.stderr


def test_null_values_apply_to_every_type(project):
    text = "n,s\n-9999,not recorded\n1,-9999\n2,not recordes\n"
    ingest(project, {"a.csv": text}, read_options={"null_values": ["-9999", "not recorded"]})
    assert project.read("t").to_pydict() == {"n": [None, 1, 2], "s": [None, None, "not recordes"]}


FEES = "note,fee\n" + '"two\nlines",1.5\n' * 2000 + "x,waived\n" + "y,2\n" * 500 + "z,0.125\n"


def test_a_value_that_breaks_its_type_is_placed(project):
    schema = {"note": "STRING", "fee": "DECIMAL(9,2)"}
    result = ingest(project, {"a.csv": FEES}, code=115, schema=schema, performance=TINY_SPLITS)
    assert 'raw/a.csv:4002: column "fee" is DECIMAL(9,2) but holds "waived"' in result.stderr
    assert not project.table_dir("t").exists()


def test_on_fail_null_saves_the_values(project):
    ingest(
        project,
        {"a.csv": FEES},
        schema={"note": "STRING", "fee": "DECIMAL(9,2)"},
        type_enforcement={"on_fail": None},
        performance=TINY_SPLITS,
    )
    fees = project.read("t")["fee"].to_pylist()
    assert fees == [Decimal("1.5")] * 2000 + [None] + [Decimal(2)] * 500 + [None]
    assert [(r["file"], r["line"], r["column"], r["value"]) for r in rejects(project)] == [
        ("raw/a.csv", 4002, "fee", "waived"),
        ("raw/a.csv", 4503, "fee", "0.125"),
    ]


@pytest.mark.parametrize("on_fail", ["strict", None])
def test_a_declared_date_is_settled_by_the_column_or_refused(project, on_fail):
    table = {
        "schema": {"id": "INT", "day": "DATE"},
        "type_enforcement": {"on_fail": on_fail},
        "performance": TINY_SPLITS,
    }
    result = ingest(project, {"a.csv": "id,day\n" + "1,01/02/2024\n" * 2000}, code=115, **table)
    assert "raw/a.csv:2:" in result.stderr
    assert "date_format" in result.stderr
    ingest(project, {"b.csv": "id,day\n" + "1,01/02/2024\n" * 2000 + "2,13/02/2024\n"}, **table)
    assert set(project.read("t")["day"].to_pylist()) == {date(2024, 2, 1), date(2024, 2, 13)}


def test_bad_rows_are_counted_over_all_splits(project):
    text = "a,b\n" + ("1,2\n" * 1500 + "1,2,3\n") * 4
    options = {"on_bad_row": "quarantine", "max_bad_rows": 3}
    result = ingest(
        project, {"a.csv": text}, code=115, read_options=options, performance=TINY_SPLITS
    )
    assert "max_bad_rows" in result.stderr
    ingest(project, {}, read_options=options | {"max_bad_rows": 4}, performance=TINY_SPLITS)
    assert project.read("t").num_rows == 6000
    assert [(r["line"], r["row"]) for r in rejects(project)] == [
        (1 + 1501 * n, "1,2,3") for n in range(1, 5)
    ]


def test_quoted_text_that_looks_like_rows_is_never_split(project):
    note = "".join(f"{n},decoy\n" for n in range(3000))
    rows = [{"id": n, "note": note if n % 2 else "short"} for n in range(6)]
    text = "id,note\n" + "".join(f'{row["id"]},"{row["note"]}"\n' for row in rows)
    ingest(project, {"a.csv": text}, performance=TINY_SPLITS)
    assert project.rows("t") == rows


def test_fixing_one_file_keeps_the_work_on_the_others(project):
    good = "a,b\n" + "1,2\n" * 10000
    ingest(project, {"a.csv": good, "z.csv": "a,b\n1\n" * 900}, code=115, performance=TINY_SPLITS)
    ingest(project, {"z.csv": "a,b\n" + "1,2\n" * 1500}, performance=TINY_SPLITS)
    assert json.loads(project.run("status", "--json").stdout)["tasks"]["reused"] >= 9
    assert project.read("t").num_rows == 11500


def test_raising_max_bad_rows_keeps_the_finished_work(project):
    files = {"a.csv": "a,b\n" + "1,2\n" * 10000, "z.csv": "a,b\n" + "1,2\n" * 50 + "1\n" * 5}
    for limit, code in ((2, 115), (3, 115), (5, 0)):
        options = {"on_bad_row": "quarantine", "max_bad_rows": limit}
        ingest(project, files, code=code, performance=TINY_SPLITS, read_options=options)
        files = {}
    assert json.loads(project.run("status", "--json").stdout)["tasks"]["reused"] >= 9
    assert (project.read("t").num_rows, len(rejects(project))) == (10050, 5)


def test_columns_match_by_name(project):
    files = {
        "1.csv": "Id,Größe,Old Name\n1,10,a\n",
        "2.csv": " new_name ,ID,extra,GRÖßE\nb,2,true,20\n",
        "3.csv": "id\n3\n",
    }
    result = ingest(project, files, rename={"old name": "new_name"})
    assert project.read("t").to_pydict() == {
        "Id": [1, 2, 3],
        "Größe": [10, 20, None],
        "new_name": ["a", "b", None],
        "extra": [None, True, None],
    }
    assert 'column "extra" is in 1 of 3 files (first in raw/2.csv)' in result.stderr


def test_a_column_in_one_of_many_small_files_is_found(project):
    files = {f"{n:03}.csv": f"a,b\n{n},x\n" for n in range(600)}
    ingest(project, files | {"301.csv": "a,rare,b\n301,1.5,x\n"})
    assert project.read("t").to_pydict() == {
        "a": list(range(600)),
        "b": ["x"] * 600,
        "rare": [1.5 if n == 301 else None for n in range(600)],
    }


@pytest.mark.parametrize(
    ("table", "code", "words"),
    [
        ({"schema": {"a": "INT"}}, 115, ["raw/x_1.csv:1:", '"b" is not in the table\'s schema']),
        ({"rename": {"a": "b"}}, 115, ["raw/x_1.csv", "rename makes both"]),
        ({"naming_pattern": r"y_(?P<n>\d)"}, 115, ["raw/x_1.csv", "naming_pattern"]),
        ({"naming_pattern": r"x_(?P<a>\d)"}, 115, ["raw/x_1.csv:3:", '"a" holds "2"']),
        ({"partition_by": ["c"]}, 2, ['"c"', "a, b"]),
        ({"partition_by": ["a", "b"]}, 2, ["every column"]),
    ],
)
def test_columns_that_do_not_suit_the_config(project, table, code, words):
    result = ingest(project, {"x_1.csv": "a,b\n1,x\n2,y\n"}, code=code, **table)
    assert all(word in result.stderr for word in words), result.stderr


def test_columns_from_names_folders_and_metadata(project):
    ingest(
        project,
        {
            "site=a%2Fb/v_07_2021.csv": "n\n1\n",
            "site=__HIVE_DEFAULT_PARTITION__/v_08.csv": "n\n2\n",
        },
        naming_pattern=r"v_(?P<month>\d\d)(_(?P<year>\d{4}))?",
        hive_partitioning=True,
        metadata={"source": "registry"},
        schema={"n": "INT", "year": "INT"},
    )
    assert project.rows("t") == [
        {"n": 2, "year": None, "month": "08", "site": None, "source": "registry"},
        {"n": 1, "year": 2021, "month": "07", "site": "a/b", "source": "registry"},
    ]


def test_awkward_partition_values_read_back_in_every_reader(project):
    values = [
        "a/b",
        "k=v",
        "100%",
        "%41",
        "a b",
        "a+b",
        "..",
        "../../x",
        "東京",
        "NULL",
        "null",
        "",
        None,
    ]
    lines = [f"{n}," + ("" if v is None else f'"{v}"') for n, v in enumerate(values)]
    ingest(project, {"a.csv": "n,key\n" + "\n".join(lines) + "\n"}, partition_by=["key"])
    folder = project.table_dir("t")
    assert {path.parent.parent for path in project.root.rglob("*.parquet")} == {folder}

    hive = ds.partitioning(pa.schema([("key", pa.string())]), flavor="hive")
    assert (
        ds.dataset(folder, partitioning=hive).to_table().sort_by("n")["key"].to_pylist() == values
    )
    query = "SELECT key FROM read_parquet(?, hive_types = {'key': VARCHAR}) ORDER BY n"
    assert [row[0] for row in duckdb.execute(query, [f"{folder}/*/*"]).fetchall()] == values
    frame = pl.read_parquet(folder, hive_partitioning=True, hive_schema={"key": pl.String})
    assert [v or None for v in frame.sort("n")["key"]] == [v or None for v in values]


def test_typed_partition_values_share_a_folder_however_spelled(project):
    text = "n,day,size\n1,2024-1-5,1\n2,2024-01-05,1.0\n3,NA,2.50\n"
    ingest(project, {"a.csv": text}, partition_by=["day", "size"])
    assert [
        str(path.parent.relative_to(project.table_dir("t"))) for path in project.files("t")
    ] == [
        "day=2024-01-05/size=1.0",
        "day=__HIVE_DEFAULT_PARTITION__/size=2.5",
    ]


def test_partition_limits(project):
    result = ingest(project, {"a.csv": f"n,k\n1,a\n2,{'/' * 90}\n"}, code=115, partition_by=["k"])
    assert "raw/a.csv:3:" in result.stderr
    assert "too long for a folder name" in result.stderr
    many = "n,k\n" + "".join(f"1,{n}\n" for n in range(100_001))
    assert (
        "more than 100000 partitions"
        in ingest(project, {"a.csv": many}, code=115, partition_by=["k"]).stderr
    )


def test_generate_schema_writes_what_schema_accepts(project):
    header = 'id,"odd: ""name"" #1",no,when\n'
    rows = "1,2,x,2024-01-31T10:00:00Z\n" * 3000 + "2,2.5,y,2024-01-31T11:00:00Z\n"
    ingest(project, {"a_1.csv": header + rows}, naming_pattern=r"a_(?P<part>\d)")
    inferred = project.digests("t")
    schema = project.run("generate-schema").stdout
    assert schema.splitlines()[1:] == [
        "id: BIGINT",
        r'"odd: \"name\" #1": DOUBLE',
        '"no": STRING',
        "when: TIMESTAMP",
    ]
    project.write("t_schema.yaml", schema)
    ingest(project, {}, naming_pattern=r"a_(?P<part>\d)", schema="t_schema.yaml")
    assert project.digests("t") == inferred

    project.write("raw/a_2.csv", "id,new\nx,1\n")
    schema = project.run("generate-schema").stdout
    assert "id: STRING" in schema
    assert "new: BIGINT" in schema


def test_covid_daily_reports_as_one_table(project, shared_data):
    folder = shared_data / "jhu-covid" / "daily"
    rename = {
        "Province/State": "Province_State",
        "Country/Region": "Country_Region",
        "Last Update": "Last_Update",
        "Latitude": "Lat",
        "Longitude": "Long_",
    }
    configure(
        project,
        path=str(folder),
        naming_pattern=r"(?P<report>\d\d-\d\d-\d{4})\.csv",
        partition_by=["report"],
        rename=rename,
        read_options={"date_format": "%m/%d/%y"},
    )
    project.run("run")
    table = project.read("t")
    assert table["FIPS"].type == pa.string()
    assert table["Last_Update"].type == pa.timestamp("us")

    expected = []
    for path in sorted(folder.iterdir()):
        with path.open(encoding="utf-8-sig", newline="") as file:
            expected += [
                {rename.get(key, key): value.strip() for key, value in row.items()}
                | {"report": path.stem}
                for row in csv.DictReader(file)
            ]
    assert table.num_rows == len(expected)
    for found, written in zip(table.to_pylist(), expected, strict=True):
        for name, value in found.items():
            text = written.get(name, "")
            if isinstance(value, datetime) and "/" in text:
                year = "%Y" if "/2020" in text else "%y"
                assert value == datetime.strptime(text, f"%m/%d/{year} %H:%M")
            elif isinstance(value, datetime):
                assert value == datetime.fromisoformat(text)
            elif isinstance(value, str):
                assert value.strip() == text
            else:
                assert value == (float(text) if text else None)


def test_salting_does_not_hide_a_column_named_salt(project):
    files = {"a.csv": "food,Salt\nbread,1.2\n"}
    message = ingest(project, files, code=2, performance={"salting": True}).stderr
    assert "a column named salt" in message
    assert not project.table_dir("t").exists()


@pytest.mark.parametrize(("top", "noted"), [("1,Ann,2024-01-31", True), ("id,x,2024-01-31", False)])
def test_a_first_row_that_was_taken_for_names_is_noted(project, top, noted):
    message = ingest(project, {"a.csv": top + "\n2,Bob,2024-02-01\n"}).stderr
    assert ("header: false" in message) == noted


def test_spaces_between_thousands_take_an_option_that_is_named(project):
    files = {"a.csv": "a;b\n12,5;x\n1 053,5;x\n2\u00a0000;x\n1\u202f000\u202f000,25;x\n"}
    assert 'read_options.thousands: " "' in ingest(project, files).stderr
    assert project.rows("t")[1]["a"] == "1 053,5"
    ingest(project, files, read_options={"thousands": " "})
    assert project.read("t")["a"].to_pylist() == [12.5, 1053.5, 2000, 1000000.25]


def test_only_a_nanosecond_timestamp_takes_nanoseconds(project):
    files = {"a.csv": "at\n1970-01-01 00:00:01.000000789\n1969-12-31 23:59:59.9999999\n"}
    ingest(project, files)
    assert project.read("t")["at"].type == pa.string()
    ingest(project, files, code=115, schema={"at": "TIMESTAMP"})
    ingest(project, files, schema={"at": "TIMESTAMP_NS"})
    assert project.read("t")["at"].cast("int64").to_pylist() == [1_000_000_789, -100]


def test_mixed_decimal_marks_lead_to_the_odd_value(project):
    files, schema = {"a.csv": "a;b\n1,5;x\n2,5;x\n3.5;x\n"}, {"a": "DOUBLE", "b": "STRING"}
    assert "read_options.decimal" in ingest(project, files, code=115, schema=schema).stderr
    result = ingest(project, files, code=115, schema=schema, read_options={"decimal": ","})
    assert "a.csv:4:" in result.stderr

    lenient = {"schema": schema, "type_enforcement": {"on_fail": None}}
    assert "read_options.decimal" in ingest(project, files, code=115, **lenient).stderr
    ingest(project, files, read_options={"decimal": ","}, **lenient)
    assert project.read("t")["a"].to_pylist() == [1.5, 2.5, None]


def test_joined_files_and_a_readme_give_the_clean_result(project):
    joined = '\ufeff"id",name\r\n1,a\r\n' * 2 + '"id",name\n2,b\n'
    result = ingest(project, {"all.csv": joined, "README.txt": "About\nthese files\n"})
    assert project.read("t").to_pydict() == {"id": [1, 1, 2], "name": ["a", "a", "b"]}
    assert "skipped 2 lines with the header again" in result.stderr


def test_a_row_may_equal_a_header_of_numbers(project):
    ingest(project, {"a.csv": "0,1\n0,1\n"})
    assert project.rows("t") == [{"0": 0, "1": 1}]
