"""fairway clean: what goes, and what never does."""

import json

from cluster import digests_of_one_worker, held_at_start, midway, status_of, write_visits


def runs(project):
    return sorted(path.name for path in project.root.glob(".fairway/runs/*"))


def age(project, run, days):
    path = project.root / ".fairway" / "runs" / run / "status.json"
    status = json.loads(path.read_text())
    for key in ("created", "started", "updated", "ended"):
        status[key] -= days * 86400
    path.write_text(json.dumps(status))


def test_old_runs_go_but_for_the_latest(project):
    assert project.run("clean").stdout == ""
    project.run("init")
    for _ in range(3):
        project.run("run")
    old, recent, latest = runs(project)
    for run, days in ((old, 31), (recent, 29), (latest, 40)):
        age(project, run, days)
    assert project.run("clean", "--dry-run").stdout.split() == [old]
    assert runs(project) == [old, recent, latest]
    assert project.run("clean").stdout.split() == [old]
    assert runs(project) == [recent, latest]
    project.run("clean", "--days", "0")
    assert runs(project) == [latest]
    assert len(project.rows("visits")) == 10


def test_results_go_only_when_their_run_is_named(project):
    project.run("map", "--inputs", "-", "--max-retry=0", "--", "cat", "{}", input="a\n", code=1)
    project.write("a", "found\n")
    project.run("retry")
    project.run("map", "--inputs", "-", "--", "echo", "{}", input="b\n")
    first, retry, other = runs(project)
    assert "kept 2 old runs" in project.run("clean", "--days=0").stderr
    project.run("clean", first, "--dry-run")
    assert project.run("results", first).stdout == "found\n"
    assert sorted(project.run("clean", first).stdout.split()) == [first, retry]
    assert runs(project) == [other]
    assert len(list(project.root.glob(".fairway/work/*"))) == 1
    assert project.run("results").stdout == "b\n"


def test_a_live_run_stays(project):
    write_visits(project, rows=10)
    with held_at_start(project, lambda: project.start("run")) as running:
        (live,) = runs(project)
        project.run("map", "--inputs", "-", "--", "true", input="a\n")
        assert project.run("clean", "--days=0").stdout == ""
        assert "still running" in project.run("clean", live, code=2).stderr
    project.finish(running)


def test_an_interrupted_ingest_resumes_without_its_record(project, make_project):
    write_visits(project)
    with midway(project, project.start, "run") as running:
        running.kill()
        project.finish(running, code=None)
    project.run("clean", *runs(project))
    assert runs(project) == []
    project.run("run")
    assert status_of(project)["tasks"]["reused"] > 0
    assert project.digests("visits") == digests_of_one_worker(make_project)


def test_a_name_that_is_no_run_removes_nothing(project):
    project.run("init")
    project.run("run")
    for name in ("..", ".", "", "../..", "17"):
        project.run("clean", name, code=2)
    assert len(runs(project)) == 1
