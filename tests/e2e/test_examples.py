"""Runs the examples of the README and the tutorial, each page in one shell on a cluster.

A block marked sh is run. One marked yaml or python is saved in the file that its first line names
in a comment. The lines of one marked text must be among those that the block before it printed.
"""

import re
import shlex
import subprocess

import pytest
from conftest import REPOSITORY, SANITIZER_REPORT

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
MARK = "--- next block ---"


def step_of(language, body):
    if language == "sh":
        return body
    name = re.match(r"# (\S+)\n", body)
    assert name, f"start this block with a comment that names its file:\n{body}"
    check = "fairway run --dry-run" if language == "yaml" else ""
    return f"printf %s {shlex.quote(body)} > {name[1]}\n{check}\n"


@pytest.mark.slurm
@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_examples(project, cluster, page):
    steps, expected = [], []
    for language, body in BLOCK.findall((REPOSITORY / page).read_text()):
        if language == "text":
            expected.append((len(steps) - 1, body))
        else:
            steps.append(step_of(language, body))
    script = project.write("page.sh", f"echo {MARK}\n".join(steps))
    done = subprocess.run(
        [*cluster.enter(project).launcher, "bash", "-e", script],
        cwd=project.root,
        env=project.env | {"XDG_STATE_HOME": project.root},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=180,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    assert not SANITIZER_REPORT.search(done.stdout), done.stdout
    assert list(project.root.rglob("part-00000.parquet"))
    printed = done.stdout.split(MARK)
    for step, lines in expected:
        for line in lines.splitlines():
            assert line in printed[step]
