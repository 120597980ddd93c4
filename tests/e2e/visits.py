"""A small table, partitioned by a data column, for the tests of storage."""

import json
import os

from conftest import BUILD


def configure(project, top=None, **keys):
    table = {"name": "visits", "root": "raw", "path": "*.csv", "partition_by": ["state"]}
    project.config({**(top or {}), "tables": [table | keys]})


def put(project, name, *lines):
    """Writes raw/NAME.csv, whose lines are "id,state"."""
    return project.write(f"raw/{name}.csv", "\n".join(("id,state", *lines, "")))


def start(project, top=None, **keys):
    """Ingests a and b, which share the partition CT, and c, which has TX to itself."""
    configure(project, top, **keys)
    put(project, "a", "1,CT", "2,NY")
    put(project, "b", "3,CT", "4,RI")
    put(project, "c", "5,TX")
    return project.run("run")


def ids(project, layer="processed"):
    return sorted(row["id"] for row in project.rows("visits", layer=layer))


def identities(project):
    """{path within the table: what shows that a file was not written again}."""
    folder = project.table_dir("visits")
    return {
        str(path.relative_to(folder)): (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in project.files("visits")
    }


def manifest(project):
    return json.loads(project.run("manifest", "show", "--json").stdout)["tables"][0]


def inputs_read(project):
    """How many inputs the latest run converted."""
    events = project.events()
    latest = [event for event in events if event["run"] == events[-1]["run"]]
    return sum(event["inputs"] for event in latest if event["event"] == "inputs_reading")


def leftovers(project):
    """What a good run should have cleaned up."""
    patterns = (
        "data/temp/*",
        "data/*/.*",
        "data/*/*set-aside*",
        "manifest/*/lock",
        "manifest/*/*.next",
    )
    return [path for pattern in patterns for path in project.root.glob(pattern)]


def faults(project, **settings):
    """The environment that preloads tests/faults/fault_shim.c, with its FAULT_ settings."""
    shim = BUILD / "tests" / "libfault_shim.so"
    assert shim.exists(), "configure the build with -DFAIRWAY_TESTS=ON"
    # LD_PRELOAD splits at spaces, which the build's path may have.
    folders = filter(None, (str(shim.parent), project.env.get("LD_LIBRARY_PATH")))
    return {
        "LD_PRELOAD": shim.name,
        "LD_LIBRARY_PATH": os.pathsep.join(folders),
        "ASAN_OPTIONS": project.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
        **{f"FAULT_{name.upper()}": value for name, value in settings.items()},
    }
