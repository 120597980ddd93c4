"""fairway report, and its page in a real browser."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from cluster import write_visits

MARKUP = "</script><!--<img src=x onerror=\"document.body.id='hit'\">&amp;"
BROWSER_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


@pytest.fixture
def render(tmp_path):
    """render(project) gives {id: markup} for the sections that the page's script drew."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("no chromium on PATH")

    def sections_of(project):
        page = tmp_path / "report.html"
        project.run("report", "--html", "--output", page)
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []  # It will not start as root.
        profile = f"--user-data-dir={tmp_path / 'browser'}"
        command = [browser, *BROWSER_FLAGS, *sandbox, profile, "--dump-dom", page.as_uri()]
        dom = subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True, timeout=120)
        assert "<img" not in dom
        assert "NaN" not in dom
        return dict(re.findall(r'<section id="(\w+)">(.*?)</section>', dom, re.S))

    return sections_of


def tasks_drawn(sections):
    counts = re.findall(r": ([\d,]+) tasks? in ", sections["timeline"])
    return sum(int(count.replace(",", "")) for count in counts)


def test_an_ingest(project, render):
    write_visits(project, rows=100_000).run("run", "--workers=2")
    tasks = sum(event["tasks"] for event in project.events() if event["event"] == "phase_started")
    files = len(project.files("visits"))

    text = project.run("report").stdout
    assert f"tasks    {tasks} done, 0 reused, 0 failed" in text
    assert f"files    visits: {files} of" in text
    assert re.search(r"^slowest .*visits: ", text, re.M)
    project.run("submit", "--dry-run", *re.search(r"^ask for  (.*)", text, re.M)[1].split())

    sections = render(project)
    assert " ".join(sections) == "next workers backlog timeline sizes phases slowest"
    assert tasks_drawn(sections) == tasks
    near = sum(abs(f.stat().st_size / 2**18 - 1) < 0.05 for f in project.files("visits"))
    assert near > 0
    assert f"{near} within 5% of 256 KiB" in sections["sizes"]


def test_a_map_whose_failed_input_looks_like_markup(project, render):
    # While slow holds one worker, the other takes the rest in turn: so slow outlasts quick.
    script = """case $1 in
        slow) touch began; until test -e ended; do sleep 0.01; done ;;
        quick) ;;
        *cleared) touch ended; false ;;
        *) until test -e began; do sleep 0.01; done; false ;;
    esac"""
    inputs = f"slow\n{MARKUP}\nquick\n\x1b[2Jcleared\n"
    options = ("--inputs=-", "--max-retry=0", "--workers=2")
    command = ("map", *options, "--", "sh", "-c", script, "sh", "{}")
    project.run(*command, input=inputs, code=1)

    text = project.run("report").stdout
    assert re.search(r"^slowest .*slow", text, re.M)
    assert "2 failed" in text
    assert "\x1b" not in text
    sections = render(project)
    assert "&lt;/script&gt;&lt;!--&lt;img" in sections["failed"]
    assert "cleared" in sections["failed"]
    assert "sizes" not in sections


def test_the_page_stays_small_with_many_workers_and_tasks(project, render):
    write_visits(project, rows=300_000, split_size_mb=0.001).run("run", "--workers=150")
    tasks = sum(event["tasks"] for event in project.events() if event["event"] == "phase_started")
    sections = render(project)
    assert tasks_drawn(sections) == tasks > 9000
    assert sections["timeline"].count("<rect") < 7000
    assert len(project.run("report", "--html").stdout) < 250_000


def test_a_failed_run_and_one_without_its_log(project):
    project.write("raw/a.csv", "id\nx\n")
    project.config({"tables": [{"name": "t", "path": "raw", "schema": {"id": "BIGINT"}}]})
    assert "nothing has been run" in project.run("report", code=2).stderr
    project.run("run", code=115)
    shutil.rmtree(project.root / "logs")
    text = project.run("report").stdout
    assert re.search(r"^error    raw/a.csv:2", text, re.M)
    assert "has not done all its work" in text


def test_peak_memory_leaves_out_the_process_that_started_the_run(project):
    script = "import os, sys; held = b'x' * (400 << 20); os.execv(sys.argv[1], sys.argv[1:])"
    project.write("list.txt", "a\n")
    project.launcher = [sys.executable, "-c", script]
    project.run("map", "--inputs=list.txt", "--", "true")
    project.launcher = []
    used = re.search(r"^memory   up to ([\d.]+) MiB", project.run("report").stdout, re.M)
    assert 1 < float(used[1]) < 300
