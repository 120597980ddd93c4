"""What an admin installs, run as a user who is not root."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from conftest import BUILD, REPOSITORY

pytestmark = pytest.mark.packaging

NOBODY = 65534
MAIN_JOB = "fairway init clinic && cd clinic && fairway run"


class User:
    """A home folder, and a shell in it with none of the caller's privileges or variables."""

    def __init__(self, home):
        self.home = home
        self.ids = (
            {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        )

    def own(self, path):
        if self.ids:
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", path], check=True)

    def shell(self, script, prefix="/nowhere", code=0):
        """Returns what the script printed, on both streams."""
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=self.home,
            env={"HOME": self.home, "PATH": f"{prefix}/bin:/usr/bin:/bin", "LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            check=False,
            **self.ids,
        )
        assert done.returncode == code, f"{script}\n{done.stdout}"
        return done.stdout

    def ingested_rows(self):
        return pq.read_table(self.home / "clinic/data/processed/visits").num_rows


@pytest.fixture
def user():
    with tempfile.TemporaryDirectory(dir="/tmp") as home:  # Only its owner may enter tmp_path.
        made = User(Path(home))
        made.own(home)
        yield made


def run(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{words}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def pack(generator, pattern, folder):
    run("cpack", "-G", generator, "-B", folder, "--config", BUILD / "CPackConfig.cmake")
    (package,) = folder.glob(pattern)
    return package


def test_the_tarball_runs_wherever_it_is_unpacked(user, tmp_path):
    prefix = user.home / "an odd 'place'"
    prefix.mkdir()
    run("tar", "-xf", pack("TGZ", "*.tar.gz", tmp_path), "--strip-components=1", "-C", prefix)
    helpers = sorted(path.name for path in BUILD.glob("libexec/fairway/fairway-*"))
    programs = [prefix / "bin/fairway", *(prefix / "libexec/fairway" / name for name in helpers)]
    for line in run("ldd", *programs).splitlines():
        if " => " in line:
            assert line.split(" => ")[1].startswith(("/lib", "/usr/lib", str(prefix))), line

    user.shell(f"{MAIN_JOB} --engine mpi --workers 2", prefix)
    assert user.ingested_rows() == 10
    if "fairway-sql" in helpers:
        query = "cd clinic; fairway query --format csv 'select count(*) * 7 as n from visits'"
        assert "n\n70\n" in user.shell(query, prefix)
    (user.home / "work.py").write_text("def twice(text):\n    return text * 2\n")
    assert "abab" in user.shell("echo ab | fairway map --inputs - --udf work.py:twice", prefix)

    (prefix / "etc/fairway").mkdir(parents=True)
    shutil.copy(prefix / "share/fairway/configs/site.yaml", prefix / "etc/fairway")
    assert "#SBATCH --partition=day" in user.shell("cd clinic; fairway submit --dry-run", prefix)


def test_the_debian_package(user, tmp_path):
    package = pack("DEB", "*.deb", tmp_path)
    assert "libarchive" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, user.home / "root")
    user.shell(MAIN_JOB, user.home / "root/usr")
    assert user.ingested_rows() == 10


@pytest.mark.skipif(not (REPOSITORY / ".git").exists(), reason="not a git checkout")
def test_a_fresh_clone_without_the_optional_parts(user):
    """Builds what is committed. The checkout and the build folder are gone when it runs."""
    run("git", "clone", "--quiet", REPOSITORY.as_uri(), user.home / "fairway")
    user.own(user.home)
    # A cached value that is false, and not NOTFOUND, keeps CMake from looking.
    said = user.shell(
        "cd fairway; cmake -S . -B build -DCMAKE_BUILD_TYPE=Debug "
        "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON -DSLURM_LIBRARY=OFF -DFAIRWAY_SQL=OFF"
    )
    for part in ("MPI", "libslurm", "DuckDB"):
        assert f"WITHOUT {part}" in said
    user.shell(
        'cd fairway; cmake --build build -j "$(nproc)"; cmake --install build --prefix ~/first; '
        "cd; rm -rf fairway; mv first moved"
    )
    # Through the module file, linked into a tree of modules as a site would.
    load = (
        "mkdir -p modules; ln -sfn ~/moved/share/fairway/modulefiles/fairway modules/fairway; "
        "source /usr/share/modules/init/bash; module use ~/modules; module load fairway; "
    )
    user.shell(load + MAIN_JOB)
    assert user.ingested_rows() == 10
    assert "/moved/share/man/man1/fairway-run.1" in user.shell(load + "man -w fairway-run")
    assert "lacks the MPI engine" in user.shell(
        load + "cd clinic; fairway run --with-spark", code=1
    )
    assert "install Open MPI" in user.shell(load + "fairway doctor")


def test_the_python_package_installs_from_its_wheel(project, tmp_path):
    source = shutil.copytree(REPOSITORY / "python", tmp_path / "source")
    pip = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check"]
    run(*pip, "wheel", "--no-index", "--no-deps", "--no-build-isolation", source, cwd=tmp_path)
    shutil.rmtree(source)
    (wheel,) = tmp_path.glob("*.whl")
    assert project.run("--version").stdout.split()[1] in wheel.name
    # The environment has the dependencies, and pip checks that they are enough.
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(python, *pip[1:], "install", "--no-index", wheel)
    code = "import fairway; print(fairway.__file__, fairway.index_apply(3, lambda i: i * i))"
    printed = run(python, "-I", "-c", code, cwd=project.root, env=project.env)
    assert printed.startswith(str(tmp_path / "venv"))
    assert printed.endswith("[1, 4, 9]\n")
