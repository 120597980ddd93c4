"""Finding the config, and what its mistakes are told as."""

import pytest
from conftest import REPOSITORY

TABLE = "tables:\n  - name: t\n    path: t.csv\n"


@pytest.fixture
def project(project):
    project.write("t.csv", "a,b\n1,x\n")
    return project


def mistakes(project, config, **options):
    project.config(config)
    result = project.run("run", code=2, **options)
    assert not (project.root / "logs").exists()
    return result.stderr


@pytest.mark.parametrize("name", ["fairway.yaml", "config/fairway.yaml", "config/study.yml"])
def test_the_config_is_found(project, name):
    project.write("config/spark.yaml", "nodes: 1\n")
    project.write("config/t_schema.yaml", "a: STRING\nb: STRING\n")
    project.config(TABLE + "    schema: config/t_schema.yaml\n", name)
    project.run("run")
    assert project.rows("t") == [{"a": "1", "b": "x"}]


def test_paths_start_at_the_project_folder(project, tmp_path):
    project.run("run", "--config", project.config(TABLE, "config/a.yaml"), cwd=tmp_path)
    assert project.rows("t") == [{"a": 1, "b": "x"}]


def test_no_config_or_two(project):
    assert "fairway init" in project.run("run", code=2).stderr
    project.config(TABLE, "config/a.yaml")
    project.config(TABLE, "config/b.yaml")
    assert "config/a.yaml, config/b.yaml" in project.run("run", code=2).stderr


def test_table_picks_tables(project):
    project.config({"tables": [{"name": name, "path": "t.csv"} for name in "abc"]})
    project.run("run", "--table", "c", "--table", "a")
    assert [name for name in "abc" if project.table_dir(name).exists()] == ["a", "c"]


def test_all_mistakes_come_at_once_in_order(project):
    project.write("s.yaml", "a: BIGINT\nb: NUMBR\n")
    text = mistakes(
        project,
        "tables:\n"
        "  - name: t\n"
        "    path: $FAIRWAY_UNSET/t.csv\n"
        "    partiton_by: [a]\n"
        "    schema: s.yaml\n"
        "performance:\n"
        "  compression: brotli\n"
        "slurm: {nodes: many}\n",
    )
    lines = text.splitlines()
    assert lines[0] == "fairway: 5 mistakes in the config:"
    assert [line.split(": ")[0].strip() for line in lines[1:]] == [
        *(f"fairway.yaml:{line}" for line in (3, 4, 7, 8)),
        "s.yaml:2",
    ]
    assert "$FAIRWAY_UNSET is not set" in lines[1]
    assert 'unknown key "partiton_by"; did you mean "partition_by"?' in lines[2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("    zzzzzzzz: 1", "the nearest known key is"),
        ("    delim: ';'", 'it belongs under "read_options"'),
        ("    path: u.csv", 'key "path" is repeated; it is first on line 3'),
        ("    format: delta", "delta is not supported"),
        ("storage: {format: delta}", "delta is not supported"),
        ("enrichment: {geocode: true}", "geocode: true is not supported"),
        ("sources: []", "this means tables, which is given too"),
        ("    naming_pattern: '(?P<a>x'", "bad regular expression"),
        ('    naming_pattern: "\\d+"', "single quotes"),
        ("    files: *.csv", "quote values that start with *"),
        ("\tformat: csv", "not tabs"),
        ("    schema: {a: DECIMAL(9,2)}", "in quotes"),
        ("    schema: {a: INT, A: INT}", "used twice"),
        ("    schema: gone.yaml", "gone.yaml"),
        ("    partition_by: [yeer]\n    schema: {year: INT}", 'the nearest is "year"'),
        ("    format: fixed_width", "fixed_width_spec go together"),
        ("    fixed_width_spec: {columns: [{name: a, start: 0}]}", '"length" is missing'),
        ("    archives: a.zip", 'either "path" or "archives"'),
        ("    read_options: {delim: '||'}", "one ASCII character"),
        ("    read_options: {encoding: klingon}", "iconv -l"),
        ("    read_options: {encoding: latin1//IGNORE}", "iconv -l"),
        ("    read_options: {decimal: ',', thousands: ','}", "must differ"),
        ("    read_options: {date_format: '%Q'}", "%Q is not a known directive"),
        ("    read_options: {date_format: '%d/%M/%Y %H:%M'}", "%m is the month and %M the minute"),
        ("    read_options: {date_format: '%F %H:%m'}", "%m is the month and %M the minute"),
        ("    read_options: {date_format: '%d/%m'}", "it needs a year"),
        ("    read_options: {date_format: '%Y %d'}", "a day needs a month"),
        ("    read_options: {header: maybe}", "true or false"),
        ("    type_enforcement: {on_fail: skip}", "strict or null"),
        ("    validations: {check_range: {a: {min: 2, max: 1}}}", "min is above max"),
        ("    validations: {check_pattern: {a: '['}}", "bad regular expression"),
        ("validations: {min_rows: -1}", "a whole number from 0"),
        ("performance: {target_file_size_mb: 0}", "expected a number from"),
        ("performance: {compression: zstd}\nstorage: {format: hdf5}", "gzip or none"),
        ("slurm: {mem_per_node: 1G, mem_per_cpu: 1G}", "not both"),
        ("slurm: {dynamic_allocation: {min_executors: 9, max_executors: 2}}", "is above"),
        ("  - {name: T, path: t.csv}", "used twice"),
        ("  - {name: ../up, path: t.csv}", "a name for the table's folder"),
        ("  - {path: t.csv}", 'needs a "name"'),
        ("  - {name: u, path: data/processed/u/*.csv}", "which a run replaces"),
        ("  - {name: raw, path: raw, storage: {processed: .}}", "which a run replaces"),
        ("  - {name: logs, path: t.csv, storage: {processed: .}}", "the project's logs folder"),
        ("  - {name: u, path: t.csv, storage: {temp: data/processed}}", "has two uses"),
        ("dataset_name: &a [*a]", "no finished anchor"),
        ("dataset_name: !include other.yaml", "tags are not supported"),
        ("dataset_name: " + "[" * 100_000, "nest more than 32 deep"),
    ],
    ids=lambda text: text.strip()[:40],
)
def test_a_mistake_names_its_line(project, line, message):
    text = mistakes(project, TABLE + line + "\n")
    assert any("fairway.yaml:4: " in found and message in found for found in text.splitlines()), (
        text
    )


def test_inputs_are_not_overwritten_through_a_link(project):
    project.write("raw/t/a.csv", "a\n1\n")
    (project.root / "out").symlink_to("raw")
    config = {"storage": {"processed": "out"}, "tables": [{"name": "t", "path": "raw/t"}]}
    assert "which a run replaces" in mistakes(project, config)


def test_aliases_cannot_blow_up(project):
    levels = [f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 20)]
    assert "aliases expanded" in mistakes(project, "x-0: &a0 x\n" + "".join(levels) + TABLE)


def test_bytes_that_are_not_utf8_name_their_line(project):
    project.write("fairway.yaml", TABLE.encode() + b"# caf\xe9 au lait\n")
    assert "fairway.yaml:4: " in project.run("run", code=2).stderr


def test_older_spellings_work_and_idle_keys_are_named_once(project):
    project.write("config/spark.yaml", "spark_conf: {spark.executor.memory: 8g}\n")
    project.config(
        "engine: duckdb\n"
        "storage: {raw_dir: raw, intermediate_dir: mid, final_dir: end, scratch_dir: tmp}\n"
        "spark_conf: {}\n"
        "enrichment: {geocode: false}\n"
        "sources: [{name: t, path: t.csv}]\n"
    )
    text = project.run("run").stderr
    assert [text.count(key) for key in ("raw_dir", "spark_conf", "enrichment")] == [1, 1, 1]
    assert list((project.root / "mid" / "t").glob("*.parquet"))


def test_a_flag_beats_the_config_which_beats_the_site(project):
    site = project.write("site.yaml", "slurm: {nodes: 2, cpus_per_node: 3, qos: a, account: a}\n")
    project.write("config/spark.yaml", "cpus_per_node: 5\nqos: b\n")
    project.config(TABLE + "slurm: {qos: c, account: c}\n")
    env = {"FAIRWAY_SITE_CONFIG": site}
    script = project.run("submit", "--dry-run", "--account", "d", env=env).stdout
    for option in ("--nodes=2\n", "=5\n", "--qos=c\n", "--account=d\n"):
        assert option in script


def test_a_missing_site_config_is_a_mistake(project):
    assert "gone.yaml" in mistakes(project, TABLE, env={"FAIRWAY_SITE_CONFIG": "gone.yaml"})


@pytest.mark.parametrize("name", ["laptop", "cluster", "fixed_width"])
def test_the_examples_are_valid(project, name):
    project.config((REPOSITORY / "configs" / f"{name}.yaml").read_text())
    env = {"SCRATCH": project.root, "FAIRWAY_SITE_CONFIG": REPOSITORY / "configs" / "site.yaml"}
    assert "module load" in project.run("submit", "--dry-run", env=env).stdout
