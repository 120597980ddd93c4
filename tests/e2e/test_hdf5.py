"""h5py and h5dump read back what the HDF5 writer wrote, in files of the size asked for."""

import signal
import subprocess
import time
from decimal import Context

import h5py
import numpy as np
import pyarrow as pa
import pytest
from every_type import every_type, ingest
from visits import faults

MIB = 2**20


def stored_form(column):
    """What a dataset holds for the rows that are not null."""
    column = column.drop_null()
    if pa.types.is_decimal(column.type):
        exact = Context(prec=38)
        return [int(value.scaleb(column.type.scale, exact)) for value in column.to_pylist()]
    if pa.types.is_temporal(column.type):
        column = column.cast(f"int{column.type.bit_width}")
    return (column.cast(pa.binary()) if column.type == pa.string() else column).to_pylist()


def read_values(dataset):
    if dataset.dtype.names:
        return [(high << 64) + low for low, high in dataset[:].tolist()]
    if dataset.dtype == object:
        return [bytes(value) for value in dataset[:]]
    return dataset[:].tolist()


def assert_holds(paths, expected):
    """The files, in order, hold the table."""
    first = 0
    for path in paths:
        with h5py.File(path) as file:
            part = expected.slice(first, len(file[expected.column_names[0]]))
            first += len(part)
            assert set(file) - {"_nulls"} == set(part.column_names)
            for name, column in zip(part.column_names, part.columns, strict=True):
                nulls = column.is_null().to_numpy()
                assert (f"_nulls/{name}" in file) == nulls.any(), name
                if nulls.any():
                    assert file["_nulls"][name].dtype == bool
                    assert np.array_equal(file["_nulls"][name], nulls), name
                values = zip(read_values(file[name]), nulls, strict=True)
                assert [value for value, null in values if not null] == stored_form(column), name
    assert first == len(expected)


def assert_on_target(paths, target):
    sizes = [path.stat().st_size / target for path in paths]
    assert len(sizes) > 2
    assert min(sizes[:-1]) >= 0.95, sizes
    assert max(sizes) <= 1.05, sizes


def h5dump(*args):
    return subprocess.run(["h5dump", *args], capture_output=True, check=True).stdout


def drifting_table(rows):
    """Rows that grow, and change in how well they compress."""
    random = np.random.default_rng(2)
    row = np.arange(rows)
    noise = random.integers(0, 2 ** (row * 7 // rows % 3 * 20), endpoint=True)
    notes = [f"{n:x}" * (1 + 4 * i // rows) + "." for i, n in enumerate(noise.tolist())]
    return pa.table({"BIGINT row": row, "BIGINT noise": noise, "STRING note": notes})


@pytest.mark.parametrize("codec", ["gzip", "none"])
def test_every_type_reads_back(project, codec):
    table = every_type(1500).slice(0, 300)
    ingest(project, table, format="hdf5", compression=codec)
    [path] = project.files("t")
    assert path.name == "part-00000.h5"
    assert_holds([path], table)
    assert b"-9223372036854775808" in h5dump(path)
    with h5py.File(path) as file:
        for position, name in enumerate(table.column_names):
            assert file[name].attrs["position"] == position
            assert file[name].attrs["logical_type"] == name.split()[0]
        units = [file[f"{kind} few"].attrs["unit"] for kind in ("DATE", "TIME", "TIMESTAMP_NS")]
        assert units == ["D", "us", "ns"]
        assert file["DECIMAL(18,4) few"].attrs["scale"] == 4
        assert file["STRING spread"].compression == {"gzip": "gzip", "none": None}[codec]
        assert file["BOOLEAN few"].dtype == bool
        assert np.isnan(file["FLOAT empty"]).all()
        assert np.isnan(file["DOUBLE empty"]).all()


def test_text_is_sized_per_file_and_never_loses_a_byte(project):
    values = ["é", "ab ", "a\0b", "", "a\0", "b", "x" * 20_000, "", "x\0" * 9_000 + "x", "y"]
    table = pa.table({"STRING s": values, "BIGINT n": range(len(values))})
    ingest(project, table, format="hdf5", max_records_per_file=2)
    assert_holds(project.files("t"), table)
    forms = []
    for path in project.files("t"):
        with h5py.File(path) as file:
            forms.append(h5py.check_string_dtype(file["STRING s"].dtype))
    assert forms == [("utf-8", 3), ("utf-8", 3), None, ("utf-8", None), None]


def test_names_are_escaped(project):
    names = {"a/b": "a%2Fb", "5%": "5%25", "_nulls": "%5Fnulls", ".": "%2E", "größe_": "größe_"}
    table = pa.table({name: [1, None, 3] for name in names} | {"n": [1, 2, 3]})
    types = dict.fromkeys(table.column_names, "BIGINT")
    ingest(project, table, format="hdf5", types=types)
    assert_holds(project.files("t"), table.rename_columns([*names.values(), "n"]))


@pytest.mark.parametrize(("codec", "target"), [("gzip", 0.06), ("none", 0.5)])
def test_files_meet_the_size_target(project, codec, target):
    table = drifting_table(70_000)
    result = ingest(project, table, format="hdf5", compression=codec, target_file_size_mb=target)
    assert_on_target(project.files("t"), target * MIB)
    assert_holds(project.files("t"), table)
    assert "waived" not in result.stderr


def test_a_target_below_the_metadata_is_waived(project):
    table = every_type(1500).slice(0, 20)
    result = ingest(project, table, format="hdf5", target_file_size_mb=0.01)
    assert "waived" in result.stderr
    assert_holds(project.files("t"), table)


def test_partitions_and_salt_are_cut_apart(project):
    table = drifting_table(60_000)
    keyed = table.append_column("BIGINT key", pa.array(np.arange(len(table)) % 2))
    options = {"partition_by": ["BIGINT key"]}
    settings = {"salting": True, "target_rows": 20_000, "target_file_size_mb": 0.03}
    ingest(project, keyed, format="hdf5", options=options, **settings)
    for key, folder in enumerate(sorted(project.table_dir("t").iterdir())):
        rows = table.take(np.arange(key, len(table), 2))
        assert sorted(path.name for path in folder.iterdir()) == ["salt=0", "salt=1"]
        for salt in 0, 1:
            paths = sorted((folder / f"salt={salt}").iterdir())
            assert_holds(paths, rows.slice(salt * 20_000, 20_000))
            assert_on_target(paths, 0.03 * MIB)


def test_bytes_depend_on_neither_workers_nor_the_clock(make_project):
    table = drifting_table(40_000)
    table = table.append_column("BINARY b", pa.array([b"b", None] * 20_000))
    settings = {"format": "hdf5", "target_file_size_mb": 0.2, "split_size_mb": 0.1}
    first, second = make_project("first"), make_project("second")
    ingest(first, table, "--workers", 1, **settings)
    time.sleep(1 - time.time() % 1)  # HDF5 would record times in whole seconds.
    ingest(second, table, "--workers", 4, **settings)
    assert first.digests("t") == second.digests("t")


@pytest.mark.parametrize(("calls", "at"), [("sync", 2), ("rename", 3)])
def test_a_killed_run_resumes_to_the_same_bytes(project, calls, at):
    """While drafts are written, and once some have left their place."""
    ingest(project, drifting_table(10_000), format="hdf5", target_file_size_mb=0.02)
    expected = project.digests("t")
    fault = faults(project, kind="kill", calls=calls, at=at, path="drafts")
    project.run("run", "--force", env=fault, code=-signal.SIGKILL)
    project.run("run", "--force")
    assert project.digests("t") == expected
    assert any(event.get("reused") for event in project.events())
