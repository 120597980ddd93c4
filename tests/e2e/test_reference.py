"""The man pages, and completion in real shells."""

import os
import pty
import re
import select
import subprocess

import pytest
from conftest import BUILD
from test_cli import commands

SHARE = BUILD / "share"
SHELLS = {
    "bash": (
        ["bash", "--norc", "-i"],
        f"source '{SHARE}/bash-completion/completions/fairway'",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        f"fpath=('{SHARE}/zsh/site-functions' $fpath); autoload compinit; compinit -D -u",
    ),
}
# What is typed before the Tab key, and the arguments that result.
COMPLETIONS = {
    "subm": "submit",
    "help doc": "help doctor",
    "run --dry": "run --dry-run",
    "status --j": "status --json",
    "init --j": "init --j",
    "refer": "refer",
    "run --engine m": "run --engine mpi",
    "run --engine=l": "run --engine=local",
    "run -c my": "run -c my config.yaml",
    "manifest res": "manifest reset",
    "apply gr": "apply groups",
    "logs 20": "logs 20270101-000000-000000",
    "map -- cat my": "map -- cat my config.yaml",
}


def test_man_pages_render_without_warnings_and_name_every_option(project):
    def render(page):
        words = ["man", "--warnings=w", "--local-file", SHARE / "man" / "man1" / f"{page}.1"]
        env = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
        done = subprocess.run(words, env=env, capture_output=True, text=True, check=True)
        assert done.stderr == ""
        return done.stdout

    overview = render("fairway")
    for name in commands(project):
        assert f"fairway-{name}(1)" in overview
        help_text = project.run(name, "--help").stdout
        page = " ".join(render(f"fairway-{name}").split())
        for line in re.findall(r"^  (--[a-z-]+|fairway .*)", help_text, re.MULTILINE):
            assert " ".join(line.split()) in page


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(project, shell):
    project.write("my config.yaml", "")
    project.write(".fairway/runs/20270101-000000-000000/job", "")
    words, setup = SHELLS[shell]
    terminal, theirs = pty.openpty()
    env = {"PATH": os.environ["PATH"], "HOME": project.root, "TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(["setsid", "--ctty", *words], cwd=project.root, env=env, **streams)

    def enter(line):
        """The function below, and the prompt that follows it, bracket the answer."""
        os.write(terminal, f"{line}\n".encode())
        screen = ""
        while not (answer := re.search(r"<<(.*)>>.*ready%", screen, re.DOTALL)):
            assert select.select([terminal], [], [], 30)[0], screen
            screen += os.read(terminal, 4096).decode(errors="replace")
        return answer[1]

    try:
        prompt = "PS1=rea'dy%'; [[ $ZSH_NAME ]] && PS1+=%"
        enter(f"{setup}; {prompt}; fairway() {{ echo '<'\"<$*>\"'>'; }}; fairway")
        assert {typed: enter(f"fairway {typed}\t") for typed in COMPLETIONS} == COMPLETIONS
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(theirs)
