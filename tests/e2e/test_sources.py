"""Which files are read, and what comes out of compressed files and archives."""

import bz2
import gzip
import io
import lzma
import random
import struct
import tarfile
import zipfile
import zlib

import pyarrow as pa
import pytest

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
NUMBERS = random.Random(1).sample(range(10**9), 40_000)


def csv_of(numbers, header=b"n\n"):
    return header + b"".join(b"%d\n" % number for number in numbers)


def ingest(project, code=0, **table):
    project.config({"tables": [{"name": "t", **table}]})
    result = project.run("run", code=code)
    return result.stderr if code else project.read("t")["n"].to_pylist()


class Pipe(io.BytesIO):
    """A zip written to a pipe has each checksum after its member."""

    def seek(self, *_):
        raise OSError


def zip_of(members, method=zipfile.ZIP_DEFLATED, out=io.BytesIO, zip64=False):
    out = out()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(data)
    return out.getvalue()


def tar_of(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            info.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("a.csv", [2]),
        (".", [1, 2, 3, 4, 5]),
        ("*.csv", [1, 2]),
        ("**/*.csv", [1, 2, 3, 4]),
        ("s?b/**", [3, 4, 5]),
        ("sub/[x]/c.csv", [3]),
        (".*.csv", [9]),
    ],
)
def test_files_folders_and_globs(project, path, expected):
    names = ["_1.csv", "a.csv", "sub/[x]/c.csv", "sub/b.csv", "sub/d.txt"]
    for number, name in enumerate(names, 1):
        project.write(f"raw [1]*/{name}", csv_of([number]))
    for name in [".a.csv", "~$a.csv", "a.csv~", "_SUCCESS", ".git/x.csv", "_temporary/x.csv"]:
        project.write(f"raw [1]*/{name}", csv_of([9]))
    assert ingest(project, root="raw [1]*", path=path) == expected


def test_a_link_beside_its_file_does_not_repeat_the_rows(project):
    project.write("raw/march.csv", "id\n1\n")
    project.write("elsewhere.csv", "id\n2\n")
    (project.root / "raw/latest.csv").symlink_to("march.csv")
    (project.root / "raw/other.csv").symlink_to("../elsewhere.csv")
    project.config({"tables": [{"name": "t", "path": "raw"}]})
    project.run("run")
    assert project.rows("t") == [{"id": 1}, {"id": 2}]


def test_links_neither_loop_nor_repeat_a_folder(project):
    project.write("raw/2024/a.csv", csv_of([1]))
    project.write("elsewhere/b.csv", csv_of([2]))
    project.write("beside.csv", csv_of([9]))
    for name, target in {"0": "2024", "more": "../elsewhere", "self": ".", "up": ".."}.items():
        (project.root / "raw" / name).symlink_to(target)
    assert ingest(project, path="raw/**/*.csv") == [1, 2]
    (project.root / "raw" / "gone.csv").symlink_to("nowhere")
    assert "gone.csv" in ingest(project, code=1, path="raw/*.csv")


def test_the_output_is_not_taken_for_input(project):
    project.write("data/a.csv", csv_of([1]))
    assert ingest(project, path="data") == [1]
    project.write("data/b.csv", csv_of([2]))
    assert ingest(project, path="data") == [1, 2]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_every_stream_of_a_compressed_file_is_read(project, suffix):
    compress = COMPRESSORS[suffix]
    parts = [csv_of(NUMBERS[:5]), b"", csv_of(NUMBERS[5:], header=b"")]
    project.write(f"raw/a.csv.{suffix}", b"".join(map(compress, parts)))
    project.write(f"raw/empty.csv.{suffix}", compress(b""))
    assert ingest(project, path="raw") == NUMBERS


def test_gzip_members_with_names_may_end_anywhere_and_be_padded(project):
    out = io.BytesIO()
    for number in [None, *range(3000)]:
        with gzip.GzipFile("x" * ((number or 0) % 400), "wb", fileobj=out) as member:
            member.write(b"n\n" if number is None else b"%d\n" % number)
    project.write("a.csv.gz", out.getvalue() + bytes(500))
    assert ingest(project, path="a.csv.gz") == list(range(3000))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_damaged_compressed_file_is_an_error(project, suffix):
    whole = COMPRESSORS[suffix](csv_of(NUMBERS))
    cuts = [whole[:size] for size in (0, 3, len(whole) // 2, -1)]
    for damaged in [*cuts, whole + whole[:3], whole + b"garbage" + whole]:
        project.write(f"a.csv.{suffix}", damaged)
        message = ingest(project, code=115, path=f"a.csv.{suffix}")
        assert f"a.csv.{suffix}" in message
        assert "damaged" in message
    assert not project.table_dir("t").exists()


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.zst", "a.zip"])
def test_a_spare_worker_changes_neither_bytes_nor_errors(project, name):
    """With one, another thread unpacks: here, more than it can hold."""

    def run(text, workers, code=0, cut=None):
        pack = COMPRESSORS.get(name.split(".")[-1], lambda data: zip_of({"a.csv": data}))
        project.write(name, pack(text)[:cut])
        return project.run("run", "--force", f"--workers={workers}", code=code).stderr

    project.config({"tables": [{"name": "t", "path": name}]})
    noise = random.Random(2)
    rows = b"".join(b"%d,%s\n" % (noise.getrandbits(60), b"x" * 200) for _ in range(90_000))
    run(b"n,text\n" + rows, 1)
    alone = project.digests("t")
    run(b"n,text\n" + rows, 2)
    assert project.digests("t") == alone
    assert ":2: the row has 3 fields" in run(b"n,text\n1,2,3\n" + rows, 2, code=115)
    assert "damaged" in run(b"n,text\n" + rows, 2, code=115, cut=-1000)


MEMBERS = {
    "d/": b"",
    "d/1 é.csv": csv_of(NUMBERS[:30_000]),
    "d/.hidden.csv": b"\0",
    "__MACOSX/d/1.csv": b"\0",
    "d/2.csv": b"",
    "d/3.tsv.gz": gzip.compress(csv_of(NUMBERS[30_000:])),
}
ARCHIVES = {
    "deflated.zip": lambda: zip_of(MEMBERS),
    "piped.zip": lambda: zip_of(MEMBERS, out=Pipe),
    "piped64.zip": lambda: zip_of(MEMBERS, out=Pipe, zip64=True),
    "STORED.ZIP": lambda: zip_of(MEMBERS, zipfile.ZIP_STORED),
    "bzip2.zip": lambda: zip_of(MEMBERS, zipfile.ZIP_BZIP2),
    "a.tar": lambda: tar_of(MEMBERS),
    "a.tgz": lambda: gzip.compress(tar_of(MEMBERS), 1),
    "a.tar.zst": lambda: COMPRESSORS["zst"](tar_of(MEMBERS)),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_archives(project, name):
    whole = ARCHIVES[name]()
    project.write(name, whole)
    assert ingest(project, path=name) == NUMBERS
    project.write(name, whole[: len(whole) // 2])
    assert name in ingest(project, code=115, path=name)


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


@pytest.mark.parametrize("name", ["a.csv.gz", "a.tar.gz", "a.zip", "piped.zip"])
def test_a_changed_digit_fails_the_checksum(project, name):
    text = csv_of([1234567])
    if name.endswith(".gz"):
        data = gzip.compress(tar_of({"a.csv": text}) if "tar" in name else text, 0)
    else:
        out = Pipe() if name == "piped.zip" else io.BytesIO()
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
            archive.writestr("a.csv", text)
        data = out.getvalue()
    project.write(name, flip(data, data.index(b"1234567")))
    assert "checksum" in ingest(project, code=115, path=name)


def test_no_member_of_a_tar_is_lost_unseen(project):
    whole = tar_of({f"{number}.csv": csv_of([number]) for number in (1, 2, 3)})
    second_header = 1024
    for damaged in (whole[:second_header], flip(whole, second_header)):
        project.write("a.tar", damaged)
        assert "damaged" in ingest(project, code=115, path="a.tar")
    project.write("a.tar", whole + tar_of({"4.csv": csv_of([4])}))
    assert ingest(project, path="a.tar") == [1, 2, 3, 4]


def test_files_picks_members_and_naming_pattern_reads_their_names(project):
    members = {"README": b"a\nb,c", "in/x_é.csv": csv_of([1]), "in/deep/x_b.csv": csv_of([2])}
    project.write("a.zip", zip_of(members))
    assert ingest(project, archives="*.zip", files="in/*.csv") == [1]
    assert ingest(project, archives="*.zip", files="in/**/*.csv") == [1, 2]
    ingest(project, archives="*.zip", files="*.csv", naming_pattern=r"x_(?P<k>.+)\.csv")
    assert project.read("t")["k"].to_pylist() == ["é", "b"]
    assert "member" in ingest(project, code=115, archives="*.zip", files="*.dat")


@pytest.mark.parametrize("workers", [1, 3])
def test_tasks_share_the_members_of_an_archive(project, workers):
    members = {f"{number:03}.csv": csv_of([number]) for number in range(300)}
    project.write("raw/a.zip", zip_of(members))
    project.write("raw/b.tar", tar_of(members | {"late.csv": b"n\n0.5\n"}))
    tables = [{"name": "t", "path": "raw"}]
    project.config({"performance": {"split_size_mb": 0.05}, "tables": tables})
    project.run("run", "--workers", workers)
    assert project.read("t")["n"].to_pylist() == [*range(300), *range(300), 0.5]


def test_a_mistyped_member_glob_does_not_empty_a_declared_table(project):
    project.write("a.zip", zip_of({"a.csv": csv_of([1])}))
    ingest(project, archives="*.zip", files="*.csv", schema={"n": "INT"})
    assert "`files`" in ingest(project, 115, archives="*.zip", files="*.cvs", schema={"n": "INT"})
    assert project.read("t").num_rows == 1


def test_inputs_that_give_nothing_or_may_be_copies_are_named(project):
    project.write("raw/a.csv", csv_of([1]))
    project.write("raw/a.csv.gz", gzip.compress(csv_of([1])))
    project.write("raw/b.zip", zip_of({"B.CSV": csv_of([2])}))
    project.write("raw/c.csv", "")
    project.config({"tables": [{"name": "t", "path": "raw", "files": "*.csv"}]})
    message = project.run("run").stderr
    assert "2 inputs are empty, or without a member that `files` picks: raw/b.zip" in message
    assert "raw/a.csv.gz is read beside" in message


def test_an_archive_in_an_archive_is_refused(project):
    project.write("a.zip", zip_of({"b.zip": zip_of({"c.csv": csv_of([1])})}))
    assert "itself an archive" in ingest(project, code=115, path="a.zip")


def deflate64_zip(name, rows):
    """n and then `rows` lines of 7, with one match that is longer than Deflate allows."""
    literals = "".join(f"{0x30 + byte:08b}" for byte in b"n\n7\n")
    long_match = "11000101" + f"{2 * rows - 2 - 3:016b}"[::-1] + "00001"
    bits = "110" + literals + long_match + "0000000"
    packed = int(bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little")
    text = csv_of([7] * rows)
    data = bytearray(zip_of({name: packed}, zipfile.ZIP_STORED))
    for method_at in (8, data.rindex(b"PK\1\2") + 10):
        struct.pack_into("<H4xIII", data, method_at, 9, zlib.crc32(text), len(packed), len(text))
    return bytes(data)


@pytest.mark.parametrize("member", ["a.csv", "-x [1]*é.csv"])
def test_deflate64(project, member):
    data = deflate64_zip(member, 20_000)
    project.write("raw/[a].zip", data)
    assert ingest(project, path="raw") == [7] * 20_000
    project.write("raw/[a].zip", flip(data, 30 + len(member.encode()) + 3))
    assert "[a].zip" in ingest(project, code=115, path="raw")
