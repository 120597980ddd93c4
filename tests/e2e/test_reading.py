"""Delimited and fixed-width text, as people save it."""

import csv
import io
import json
import random
from decimal import Decimal

import pytest

MIB = 1 << 20
PLAIN = "id,name\n1,Zoë\n2,y\n"
ROWS = [{"id": 1, "name": "Zoë"}, {"id": 2, "name": "y"}]


def ingest(project, text, code=0, split=None, **table):
    """Returns what the run printed."""
    path = project.write("a.csv", text) if isinstance(text, str | bytes) else text
    performance = {"split_size_mb": split / MIB} if split else {}
    project.config({"performance": performance, "tables": [{"name": "t", "path": path, **table}]})
    return project.run("run", code=code).stderr


def rejects(project):
    lines = (project.root / "manifest" / "t" / "rejects.jsonl").read_bytes().splitlines()
    return [(reject["line"], reject["row"]) for reject in map(json.loads, lines)]


def test_saved_forms_give_the_same_rows(project):
    forms = [
        *(PLAIN.replace("\n", end) for end in ("\r\n", "\r", ",\n")),
        *(PLAIN.replace(",", delimiter) for delimiter in (";", "\t", "|", " , ")),
        *(top + PLAIN for top in ("\ufeff", "sep=,\n", "Report\n", "Report,\n,\n", "# a, b, c\n")),
        "id,name\r1,Zoë\r\n2,y",
        "id,name\n\n1,Zoë\n,\n2,y\n,,,\n",
    ]
    for number, form in enumerate(forms):
        project.write(f"raw/{number}.csv", form)
    ingest(project, project.root / "raw")
    assert project.rows("t") == ROWS * len(forms)


def test_skipped_lines_are_reported(project):
    message = ingest(project, "Report\n\nid,name\n1,Zoë\n\n,\n\n2,y\n")
    assert "2 lines above the header" in message
    assert "3 lines with no values" in message


def test_lines_read_as_one_column_are_reported(project):
    assert 'one column, named "id  fee"' in ingest(project, "id  fee\n1   2.5\n")
    assert 'one column, named "id,name"' in ingest(project, PLAIN, read_options={"delim": ";"})
    assert "one column" not in ingest(project, "id\n1\n")


def test_a_partition_column_that_other_readers_misname_is_reported(project):
    message = ingest(project, "a/b,c d,e\n1,2,3\n", partition_by=["a/b", "c d"])
    assert '"a/b" as its folders spell it, "a%2Fb"' in message
    assert "c d" not in message


def test_quotes_and_spaces(project):
    ingest(project, 'a,b\n5" pipe, " kept " \n"",\n"x\r\n""y""",  z\n')
    expected = {"a": ['5" pipe', "", 'x\r\n"y"'], "b": [" kept ", None, "z"]}
    assert project.read("t").to_pydict() == expected


def test_empty_and_repeated_names(project):
    ingest(project, ",a,A, b \n1,2,3,4\n")
    assert project.rows("t") == [{"column_1": 1, "a": 2, "A_2": 3, "b": 4}]


def test_semicolons_with_decimal_commas(project):
    ingest(project, "a;b\n1,5;2,25\n3,5;4,75\n")
    assert project.read("t").to_pydict() == {"a": [1.5, 3.5], "b": [2.25, 4.75]}


@pytest.mark.parametrize("delimiter", ";\t|")
@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_comma_in_the_title_does_not_choose_the_delimiter(project, delimiter, gap):
    table = "id;town;fee\n1;Bonn;1,5\n2;Ulm;2,25\n".replace(";", delimiter)
    ingest(project, "Visits by town, 2024\n" + gap + table)
    assert project.read("t").select(["id", "fee"]).to_pydict() == {"id": [1, 2], "fee": [1.5, 2.25]}


@pytest.mark.parametrize(
    ("notes", "table"),
    [
        ("Visits, final\n", "id,town\n1,Bonn\n2,Ulm\n"),
        ("Visits by town, 2024\nSource: Office, Bonn\n", "name,town\nAl,Bonn\n"),
        ("Visits by town,\n", "name,town\nAl,Bonn\n"),
        ("Title,Visits\nDate,2024-01-31\n\n", "id,town\n1,Bonn\n"),
        ("Station,Oslo\nHeight,94\n", "date,temp\n2024-01-01,3.5\n2024-01-02,4\n"),
        ("Year,2024\n", "id,town\n1,Bonn\n2,Ulm\n"),
        ("Report,,\nDate,2024-01-31,\n", "id,town,fee\n1,Bonn,2\n"),
    ],
)
def test_notes_as_wide_as_the_table_are_not_taken_for_its_names(project, notes, table):
    names = table.split("\n")[0]
    assert f'or on a later one: "{names}"' in ingest(project, notes + table, code=115)
    ingest(project, notes + table, read_options={"skip": notes.count("\n")})
    assert project.read("t").column_names == names.split(",")


@pytest.mark.parametrize(
    "text",
    [
        "name, fee\nAl,NA\nJo,1\nBo,2\n",
        "name, fee\nAl,high\nJo,low\nBo,low\n",
        "name,fee\nAl,1\n\n\ufeffname,fee\nJo,2\nBo,3\n",
    ],
)
def test_rows_of_words_are_not_taken_for_names(project, text):
    ingest(project, text)
    assert project.read("t")["name"].to_pylist() == ["Al", "Jo", "Bo"]


def test_a_row_of_units_is_a_row(project):
    ingest(project, "depth,temp\nmetres,celsius\n1,3.5\n2,4\n")
    assert project.read("t")["depth"].to_pylist() == ["metres", "1", "2"]


def test_a_title_s_comma_does_not_outweigh_the_delimiter(project):
    text = "Visits, 2024\nname, first;fee\nA, b;2\nC, d;3\n"
    assert 'could be "," or ";"' in ingest(project, text, code=115)


def test_without_a_header_the_schema_names_the_columns(project):
    schema = {"id": "BIGINT", "name": "STRING"}
    ingest(project, "1,Zoë\n2,y\n", schema=schema, read_options={"header": False})
    assert project.rows("t") == ROWS


def test_without_a_header_the_schema_may_type_a_folder_s_column(project):
    project.write("raw/Year=2024/a.csv", "1,Zoë\n2,y\n")
    schema = {"year": "INTEGER", "id": "BIGINT", "name": "STRING"}
    table = {"schema": schema, "read_options": {"header": False}}
    ingest(project, project.root / "raw", hive_partitioning=True, **table)
    assert project.rows("t") == [{"year": 2024, **row} for row in ROWS]
    assert "the schema names the fields" in ingest(project, project.root / "raw", 115, **table)
    assert "header: false" in ingest(project, project.root / "raw", 115, schema=schema)


def test_an_unnamed_last_column_with_a_late_value_can_be_kept(project):
    text = "id,name,\n" + f"1,{'x' * 100},\n" * 11_000 + "2,y,late\n"
    assert "rename: {column_3: NAME}" in ingest(project, text, code=115)
    ingest(project, text, split=300_000, rename={"column_3": "note"})
    assert project.read("t")["note"].to_pylist() == [None] * 11_000 + ["late"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (PLAIN + "3\n", 4, "1 field"),
        (PLAIN + "3,x,\n", 4, "3 fields"),
        (PLAIN + '3,"x\n4,y\n', 4, "not closed"),
        (PLAIN.encode("latin1"), 2, "read_options.encoding"),
        (PLAIN.encode("utf-16"), 1, "read_options.encoding"),
        (PLAIN.encode("utf-16-be"), 1, "read_options.encoding"),
        (b"PK\x03\x04\x14\x00", 1, "saved as CSV"),
        ('{"a":1,"b":2}\n', 1, "format: json"),
        ("a,b;c\n1,2;3\n", 1, "read_options.delim"),
        ("Customers,,\nname,town,land\nAnn,Bonn,DE\n", 1, "read_options.skip"),
        ("name\nSmith, Jo\nDoe, Al\n", 1, "read_options.skip"),
    ],
)
def test_what_cannot_be_read_is_placed(project, text, line, words):
    message = ingest(project, text, code=115)
    assert f"a.csv:{line}:" in message
    assert words in message
    assert not project.table_dir("t").exists()


@pytest.mark.parametrize("encoding", ["latin1", "cp850", "utf-16", "gb18030", "cp037"])
def test_encodings(project, encoding):
    text = "né,b\n" + "".join(f'{i},"Zoë ""{i}"""\n' for i in range(20_000))
    ingest(project, text.encode(encoding), split=50_000, read_options={"encoding": encoding})
    assert project.rows("t") == [{"né": i, "b": f'Zoë "{i}"'} for i in range(20_000)]


def test_utf16_files_each_have_their_own_byte_order(project):
    for order in ("be", "le"):
        project.write(f"raw/{order}.txt", ("\ufeff" + PLAIN).encode(f"utf-16-{order}"))
    ingest(project, project.root / "raw", read_options={"encoding": "utf-16"})
    assert project.rows("t") == ROWS * 2


def test_an_unclosed_quote_quarantines_only_its_line(project):
    text = 'id,name\n0,"open\n1,"Zoë"\n3\n2,y\n'
    ingest(project, text, read_options={"on_bad_row": "quarantine"})
    assert project.rows("t") == ROWS
    assert rejects(project) == [(2, '0,"open'), (4, "3")]


def test_the_widest_table(project):
    def line(prefix):
        return ",".join(f"{prefix}{i}" for i in range(20_000)) + "\n"

    ingest(project, line("c") + line(""))
    assert project.rows("t") == [{f"c{i}": i for i in range(20_000)}]
    assert "20000" in ingest(project, "x," + line("c"), code=115)


@pytest.mark.parametrize("seed", range(8))
def test_random_tables_survive_random_dialects_and_splits(project, seed):
    chance = random.Random(seed)
    pieces = ["a", "word", "é", "😀", "x y", '"', ",", ";", "|", "-\t-", "\r\n", "\n1,2\r\n"]
    names = [f"c{i}" for i in range(chance.randint(2, 12))]
    rows = [
        ["".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in names]
        for _ in range(2000)
    ]
    text = io.StringIO(newline="")
    writer = csv.writer(
        text,
        delimiter=",;\t|"[seed % 4],
        lineterminator=chance.choice(["\n", "\r\n", "\r"]),
        quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    writer.writerows([names, *rows])
    project.env["FAIRWAY_SIMD"] = "off" if seed % 3 == 0 else "on"
    ingest(project, text.getvalue(), split=chance.randint(1100, 30_000))
    assert [list(row.values()) for row in project.rows("t")] == rows


FIXED = {
    "format": "fixed_width",
    "fixed_width_spec": {
        "columns": [
            {"name": "n", "start": 1, "length": 4, "type": "INTEGER"},
            {"name": "w", "start": 5, "length": 5, "type": "DECIMAL(5,2)", "implied_decimals": 2},
            {"name": "city", "start": 10, "length": 6, "type": "STRING"},
        ],
        "record_type_filter": {"position": 0, "length": 1, "value": "P"},
    },
}


def test_fixed_width(project):
    text = "Hhousehold\r\nP0042-0150Köln  \r\nP  -7           more\r\nEND\r\n" * 500
    options = {"read_options": {"encoding": "latin1"}, "min_line_length": 4}
    message = ingest(project, text.encode("latin1"), split=5000, **FIXED, **options)
    rows = [{"n": 42, "w": Decimal("-1.50"), "city": "Köln"}, {"n": -7, "w": None, "city": None}]
    assert project.rows("t") == rows * 500
    assert message.count("skipped 500 lines") == 2


@pytest.mark.parametrize(
    "table", [FIXED, {"schema": {"a": "STRING"}, "read_options": {"header": False}}]
)
def test_an_empty_file_does_not_replace_a_table_that_the_config_names(project, table):
    ingest(project, "P0042-0150Bonn  \n", **table)
    for text in ("", "\r\n"):
        assert "a.csv: the file is empty" in ingest(project, text, code=115, **table)
    assert project.read("t").num_rows == 1


def test_a_skip_past_the_end_is_named(project):
    assert "read_options.skip" in ingest(project, PLAIN, code=115, read_options={"skip": 5})


def test_a_short_fixed_width_line_is_an_error(project):
    message = ingest(project, "P0042-0150Bonn  \nP0042-0150Ulm\n", code=115, **FIXED)
    assert "a.csv:2:" in message
    assert "min_line_length" in message


def test_fixed_width_rows_without_line_ends_are_not_cut_to_one(project):
    row = "P0042-0150Bonn  "
    assert "no line ends" in ingest(project, row * 3, code=115, **FIXED)
    ingest(project, f"{row * 3}\n{row * 3}", **FIXED)
    assert project.read("t").num_rows == 2


def test_csv_spectrum(project, shared_data):
    folder = shared_data / "csv-spectrum"
    expected = {path.stem: json.loads(path.read_bytes()) for path in folder.glob("json/*.json")}
    tables = [
        {
            "name": name,
            "path": f"{folder}/csvs/{name}.csv",
            "schema": dict.fromkeys(rows[0], "STRING"),
        }
        for name, rows in expected.items()
    ]
    project.config({"tables": tables})
    project.run("run")
    assert {name: project.rows(name) for name in expected} == expected


def same_value(text, value):
    if isinstance(value, str):
        return value in (text, text.strip(" "))
    if value is None:
        return text.strip() in ("", "NA")
    if isinstance(value, int | float):
        return value == float(text)
    return [int(part) for part in text[:10].split("-")] == [value.year, value.month, value.day]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("fivethirtyeight/avengers.csv", "latin1"),
        ("fivethirtyeight/us-weather-history/KNYC.csv", "utf-8"),
        ("jhu-covid/UID_ISO_FIPS_LookUp_Table.csv", "utf-8"),
        *((f"nycflights13/{name}.csv", "utf-8") for name in ("airports", "planes", "weather")),
    ],
)
def test_public_data_agrees_with_pythons_reader(project, shared_data, name, encoding):
    ingest(project, shared_data / name, split=100_000, read_options={"encoding": encoding})
    with (shared_data / name).open(encoding=encoding, newline="") as file:
        names, *rows = csv.reader(file)
    table = project.read("t").to_pydict()
    assert list(table) == names
    for texts, values in zip(zip(*rows, strict=True), table.values(), strict=True):
        assert [pair for pair in zip(texts, values, strict=True) if not same_value(*pair)] == []


def test_public_fixed_width_data(project, shared_data):
    folder = shared_data / "noaa-ghcn"
    layout = list(csv.reader((folder / "dly.layout.csv").read_text().splitlines()))[1:]
    columns = [
        {
            "name": name,
            "start": int(first) - 1,
            "length": int(last) - int(first) + 1,
            "type": "INTEGER" if kind == "int" else "STRING",
        }
        for name, first, last, kind in layout
    ]
    path = folder / "USW00093991.dly"
    options = {"fixed_width_spec": {"columns": columns}, "read_options": {"null_values": ["-9999"]}}
    ingest(project, path, split=100_000, format="fixed_width", **options)
    table, lines = project.read("t").to_pydict(), path.read_text().splitlines()
    for name, first, last, kind in layout:
        cells = [line[int(first) - 1 : int(last)].strip() for line in lines]
        convert = int if kind == "int" else str
        assert table[name] == [None if cell in ("", "-9999") else convert(cell) for cell in cells]
