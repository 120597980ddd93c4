"""What the tests of features that need DuckDB share."""

import json

import pytest
from conftest import BUILD

HELPERS = BUILD / "libexec" / "fairway"
needs_duckdb = pytest.mark.skipif(
    not (HELPERS / "fairway-sql").exists(), reason="built without DuckDB"
)
needs_mpi = pytest.mark.skipif(not (HELPERS / "fairway-mpi").exists(), reason="built without MPI")
ENGINES = ["local", pytest.param("mpi", marks=needs_mpi)]
AWKWARD = "o'b\"r; --[x]*?"


def configure(project, path, top=None, **table):
    project.config({**(top or {}), "tables": [{"name": "t", "path": path, **table}]})


def ingest(project, path, *args, code=0, top=None, **table):
    configure(project, path, top, **table)
    return project.run("run", *args, code=code)


def query(project, sql):
    return json.loads(project.run("query", sql, "--format", "json").stdout)


def types_of(table):
    return {field.name: str(field.type) for field in table.schema}


def task_count(project):
    return json.loads(project.run("status", "--json").stdout)["tasks"]["total"]
