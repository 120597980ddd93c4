"""fairway serve, through curl."""

import base64
import contextlib
import glob
import json
import os
import signal
import socket
import subprocess
import textwrap
import xml.etree.ElementTree as ET
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from cluster import ranks_of
from conftest import BUILD, PROGRAM, wait_until
from tasks import is_running, view, words_in

pytestmark = pytest.mark.skipif(
    not (BUILD / "libexec/fairway/fairway-serve").exists(), reason="built without libmicrohttpd"
)

FUNCTIONS = {
    "ids": "def ids(df, k=1): return {'ids': [int(i) * k for i in df.id]}",
    "echo": "def echo(i=None, **given): return given or i",
    "fail": "def fail():\n  import os\n  os.write(2, b'\\0\\xff')\n  return 1 / 0",
    "hold": """
        import os, time
        def hold(**_):
            open('pid', 'w').write(str(os.getpid()))
            while not os.path.exists('go'):
                time.sleep(0.01)
            return 'done'
        """,
    "draw": """
        def draw(i):
            from matplotlib.figure import Figure
            return Figure(figsize=(i, 1), dpi=10)
        """,
}


@dataclass
class Response:
    status: int
    headers: dict
    body: bytes

    def json(self):
        assert self.headers["content-type"] == "application/json"
        return json.loads(self.body)

    def result(self):
        assert self.status == 200, self.body
        return self.json()["result"]

    def refusal(self, status):
        assert self.status == status, self.body
        return self.json()["errorMessage"]


class Server:
    def __init__(self, project, *options):
        self.project = project
        self.process = project.start("serve", *options)
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), self.process.stderr.read()
        self.port = urlsplit(self.url).port
        self.token_file = Path(project.env["XDG_STATE_HOME"]) / "fairway/token"
        self.token = self.token_file.read_text().strip()

    def start(self, path, *options, authorization=None):
        url = f"http://127.0.0.1:{self.port}{path}" if path[0] == "/" else f"{self.url}/{path}"
        header = f"Bearer {self.token}" if authorization is None else authorization
        command = ["curl", "-q", "-si", "--noproxy", "*", "--path-as-is", "-m", "30"]
        command += ["-H", "Expect:", "-H", f"Authorization: {header}", *options, url]
        return subprocess.Popen(command, stdout=subprocess.PIPE)

    def finish(self, curl):
        head, _, body = curl.communicate()[0].partition(b"\r\n\r\n")
        first, *lines = head.decode().splitlines()
        headers = {name.lower(): text for name, text in (line.split(": ", 1) for line in lines)}
        return Response(int(first.split()[1]), headers, body)

    def curl(self, path, *options, **keywords):
        return self.finish(self.start(path, *options, **keywords))

    def post(self, path, *options, **fields):
        return self.curl(path, "-d", json.dumps(fields), *options)

    def submit(self, path, **fields):
        response = self.post(path, asyncFlag=True, **fields)
        assert response.status == 201, response.body
        return response.headers["location"]

    def await_result(self, job):
        wait_until(lambda: self.curl(job).status != 202)
        response = self.curl(job)
        assert response.status == 302
        return response.headers["content-location"]

    def held_pid(self):
        return wait_until(lambda: words_in(self.project.root / "pid"))[0]

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=30)

    def stop(self):
        self.process.terminate()
        return self.project.finish(self.process)


def job_folders(project):
    """Path.rglob may raise if a folder goes while it looks."""
    names = glob.glob("**/.serve-*/*", root_dir=project.root, recursive=True, include_hidden=True)
    return list(map(Path, names))


@pytest.fixture
def serve(project):
    project.write("visits.csv", "id,zip,n\n1,01,5\n2,02,\n3,01,3\n")
    project.config({"tables": [{"name": "visits", "path": "visits.csv", "partition_by": ["zip"]}]})
    for name, source in FUNCTIONS.items():
        project.write(f"functions/{name}.py", textwrap.dedent(source))
    servers = []

    def start(*options):
        servers.append(Server(project, *options))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.returncode is None:
            server.stop()


@pytest.fixture
def server(serve):
    return serve()


def test_each_mode(project, server):
    project.run("run")
    fields = {"input": "visits", "parallelFlag": True, "service": "MEDIUM"}
    assert server.post("row-apply/ids", rows=2, **fields).result() == [
        {"ids": [1, 3]},
        {"ids": [2]},
    ]
    assert server.post("group-apply/ids", groupBy="zip", orderBy="n , id", **fields).result() == [
        {"zip": "01", "ids": [3, 1]},
        {"zip": "02", "ids": [2]},
    ]
    response = server.post("table-apply/ids", parameters='{"k": 10}', **fields)
    assert response.result() == [{"ids": [10, 30, 20]}]
    assert server.post("index-apply/echo", times=2).result() == [
        {"index": 1, "value": 1},
        {"index": 2, "value": 2},
    ]
    given = {"text": "--x=$(id) \"é'", "long": "x" * 200_000}
    body = project.write("body.json", json.dumps({"parameters": given}))
    assert server.curl("do-eval/echo", "-d", f"@{body}").result() == [given]
    wait_until(lambda: not job_folders(project))


def test_jobs_run_and_stop_on_the_configs_engine(project, serve):
    project.config(json.loads((project.root / "fairway.yaml").read_text()) | {"engine": "mpi"})
    server = serve()
    job = server.submit("do-eval/hold")
    pid = server.held_pid()
    assert ranks_of(project)
    server.curl(job, "-X", "DELETE")
    wait_until(lambda: not is_running(pid) and not ranks_of(project))


def test_xml(server):
    response = server.post("do-eval/echo", "-H", "Accept: application/xml", parameters={"a": "<&"})
    assert response.headers["content-type"] == "application/xml"
    assert ET.fromstring(response.body).find("row/field[@name='a']").text == "<&"


def png_width(data):
    assert data.startswith(b"\x89PNG") and data.endswith(b"IEND\xaeB`\x82")
    return int.from_bytes(data[16:20], "big")


def test_figures(server):
    images = server.post("index-apply/draw", times=10, graphicsFlag=True).json()["images"]
    assert [(image["task"], png_width(base64.b64decode(image["png"]))) for image in images] == [
        (i, 10 * i) for i in range(1, 11)
    ]
    result = server.await_result(server.submit("index-apply/draw", times=2, format="png"))
    first = server.curl(result)
    assert (first.headers["content-type"], first.headers["fairway-figures"]) == ("image/png", "2")
    assert png_width(first.body) == 10
    assert png_width(server.curl(f"{result}?figure=2").body) == 20
    assert "drew 2" in server.curl(f"{result}?figure=3").refusal(404)


def test_a_job_is_polled_fetched_and_deleted(project, server):
    job = server.submit("do-eval/hold", parameters={"password": "only-mine"})
    server.held_pid()
    assert server.curl(job).status == server.curl(f"{job}/result").status == 202
    listing = ["ps", "-ww", "-o", "args", "--ppid", str(server.process.pid)]
    arguments = subprocess.check_output(listing, text=True)
    assert "hold.py" in arguments and "only-mine" not in arguments
    project.write("go", "")
    assert server.curl(server.await_result(job)).result() == [{"value": "done"}]
    assert server.curl(job, "-X", "DELETE").status == 204
    server.curl(job).refusal(404)


def test_jobs_are_bounded_and_can_be_cancelled(serve):
    server = serve("--max-jobs=1")
    job = server.submit("do-eval/hold")
    pid = server.held_pid()
    assert "at most 1 job" in server.post("do-eval/echo").refusal(429)
    assert server.curl(job, "-X", "DELETE").status == 204
    wait_until(lambda: not is_running(pid))
    wait_until(lambda: server.post("do-eval/echo").status == 200)


def test_the_same_request_resumes_a_stopped_job(project, server):
    source = "from hold import hold\ndef two(i):\n  open('calls', 'a').write(f'{i} ')\n"
    project.write("functions/two.py", source + "  return 'first' if i == 1 else hold()")
    job = server.submit("index-apply/two", times=2)
    server.held_pid()
    wait_until(lambda: view(project, "tasks", code=1))
    server.curl(job, "-X", "DELETE")
    wait_until(lambda: not job_folders(project))
    project.write("go", "")
    values = [row["value"] for row in server.post("index-apply/two", times=2).result()]
    assert values == ["first", "done"]
    assert words_in(project.root / "calls") == ["1", "2", "2"]


def test_failures_carry_the_traceback(server):
    message = server.post("do-eval/fail").refusal(400)
    assert 'fail.py", line 4' in message and "ZeroDivisionError" in message
    job = server.submit("do-eval/fail")
    assert "ZeroDivisionError" in server.curl(server.await_result(job)).refusal(400)
    assert server.curl(job).json()["status"] == "failed"


def test_timeout(server):
    assert "timeout" in server.post("do-eval/hold", timeout=1).refusal(504)


def test_a_job_ends_when_its_client_leaves(server):
    with server.start("do-eval/hold", "-d", "{}") as curl:
        pid = server.held_pid()
        curl.kill()
    wait_until(lambda: not is_running(pid))


def test_a_job_that_a_client_waits_for_is_its_alone(project, server):
    curl = server.start("do-eval/hold", "-d", "{}")
    server.held_pid()
    (folder,) = job_folders(project)
    server.curl(f"jobs/{folder.name}", "-X", "DELETE").refusal(404)
    project.write("go", "")
    assert server.finish(curl).result() == [{"value": "done"}]


@pytest.mark.slow
def test_only_a_fetched_job_makes_room(serve):
    server = serve("--max-jobs=1")
    results = [server.await_result(server.submit("do-eval/echo")) for _ in range(256)]
    assert "wait to be fetched" in server.post("do-eval/echo").refusal(429)
    server.curl(results[1]).result()
    server.submit("do-eval/echo")
    server.curl(results[1]).refusal(404)
    server.curl(results[0]).result()


def test_stopping_answers_clients_ends_jobs_and_leaves_no_files(project, server):
    curl = server.start("do-eval/hold", "-d", "{}")
    pid = server.held_pid()
    assert server.token not in server.stop().stderr
    server.finish(curl).refusal(503)
    assert not is_running(pid)
    assert not list(project.root.rglob(".serve-*"))


def test_jobs_end_with_a_killed_server(project, server):
    server.submit("do-eval/hold")
    pid = server.held_pid()
    server.process.kill()
    project.finish(server.process, code=-signal.SIGKILL)
    wait_until(lambda: not is_running(pid))


def test_every_path_demands_the_token(project, server):
    token = server.token
    wrong = ["", "Bearer", f"Bearer {token[:-1]}", f"Bearer {token}0", f"Basic {token}", token]
    for authorization in [*wrong, f"Bearer {token * 9}"]:
        for path in ("do-eval/hold", "jobs/0", "/"):
            response = server.curl(path, "-d", "{}", authorization=authorization)
            assert (response.status, response.headers["www-authenticate"]) == (401, "Bearer")
    assert not (project.root / ".fairway").exists()


def test_it_listens_on_loopback_alone(server):
    listing = subprocess.check_output(["ss", "-Hltnp"], text=True).splitlines()
    ours = [line.split()[3] for line in listing if f"pid={server.process.pid}," in line]
    assert ours == [f"127.0.0.1:{server.port}"]
    taken = server.project.run("serve", f"--port={server.port}", code=1)
    assert "cannot listen" in taken.stderr


def test_a_new_token_is_private_and_kept(serve):
    first = serve()
    assert first.token_file.stat().st_mode & 0o777 == 0o600
    assert len(first.token) == 64
    assert serve().token == first.token


@pytest.mark.parametrize(
    ("text", "mode", "words"),
    [
        ("x" * 32, 0o640, "open to other users"),
        ("x" * 32, 0o604, "open to other users"),
        ("", 0o600, "one word"),
        ("short\n", 0o600, "one word"),
        ("x" * 300, 0o600, "one word"),
        ("x" * 32 + " y", 0o600, "one word"),
    ],
    ids=["group", "others", "empty", "short", "long", "two"],
)
def test_a_weak_token_file_is_refused(project, text, mode, words):
    project.write("token", text).chmod(mode)
    assert words in project.run("serve", "--token-file=token", code=2).stderr


def test_the_token_file_must_be_a_plain_file(project):
    (project.root / "link").symlink_to("elsewhere")
    assert "is a link" in project.run("serve", "--token-file=link", code=2).stderr
    assert not (project.root / "elsewhere").exists()
    os.mkfifo(project.root / "pipe", 0o600)
    assert "not a plain file" in project.run("serve", "--token-file=pipe", code=2).stderr


def test_only_files_in_the_functions_folder_run(project, server):
    outside = project.write("outside.py", "def outside(): return 1")
    (project.root / "functions/outside.py").symlink_to(outside)
    project.write("functions/_helper.py", "def _helper(): return 1")
    names = ["outside", "../outside", "..%2Foutside", "echo%00", "echo.py:echo", "echo/", "_helper"]
    for name in [*names, "--help", "", "x" * 5000]:
        assert "there is no function" in server.post(f"do-eval/{name}").refusal(404)
    (project.root / "functions").rename(project.root / "moved")
    (project.root / "functions").symlink_to("moved")
    server.post("do-eval/echo").refusal(404)


def test_only_the_projects_tables_are_read(project, server):
    project.run("run")
    file = project.files("visits")[0]
    project.write("copy.parquet", file.read_bytes())
    for name in (str(file), "copy.parquet", "../project/copy.parquet"):
        assert "not a file" in server.post("table-apply/ids", input=name).refusal(400)
    for name in ("--help", "select * from visits"):
        assert "visits" in server.post("table-apply/ids", input=name).refusal(400)
    assert "--slurm" in server.post("do-eval/echo", service="--slurm").refusal(400)


def test_mistakes_are_named(server):
    for path, body, words in [
        ("do-eval/echo", "{", "JSON object"),
        ("do-eval/echo", "[]", "JSON object"),
        ("do-eval/echo", '{"service": "LOW", "service": "HIGH"}', "duplicate"),
        ("do-eval/echo", '{"asyncflag": true}', "did you mean asyncFlag?"),
        ("do-eval/echo", '{"output": "x"}', "takes no"),
        ("do-eval/echo", '{"input": "visits"}', "takes no"),
        ("do-eval/echo", '{"parallelFlag": "yes"}', "true or false"),
        ("do-eval/echo", '{"parameters": "@fairway.yaml"}', "an object"),
        ("do-eval/echo", '{"format": "csv"}', "json, xml or png"),
        ("do-eval/echo", '{"format": "xml", "graphicsFlag": true}', "not in XML"),
        ("index-apply/echo", "{}", "needs times"),
        ("index-apply/echo", '{"times": -1}', "whole number"),
        ("row-apply/ids", '{"input": "visits\\u0000"}', "JSON object"),
        ("row-apply/ids", '{"input": "visits"}', "has not been ingested"),
        ("group-apply/ids", '{"input": "visits", "groupBy": [1]}', "column names"),
        ("group-apply/ids", '{"input": "visits", "groupBy": "zip,"}', "column names"),
    ]:
        assert words in server.curl(path, "-d", body).refusal(400)
    assert "MODE" in server.post("map/echo").refusal(404)
    assert server.curl("do-eval/echo").headers["allow"] == "POST"


def test_the_body_is_bounded(project, server):
    body = project.write("body.json", "{}".ljust(2**20))
    assert server.curl("do-eval/echo", "--data-binary", f"@{body}").status == 200
    project.write("body.json", "{}".ljust(2**20 + 1))
    chunked = ("-H", "Transfer-Encoding: chunked", "--data-binary", f"@{body}")
    server.curl("do-eval/echo", *chunked).refusal(413)
    server.curl("do-eval/echo", "-H", f"Content-Length: {2**20 + 1}", "-d", "").refusal(413)


def test_connections_are_bounded(server):
    def sockets():
        listing = subprocess.check_output(["ss", "-Htnp"], text=True)
        return listing.count(f"pid={server.process.pid},")

    with contextlib.ExitStack() as stack:
        for _ in range(64):
            stack.enter_context(server.connect())
        wait_until(lambda: sockets() == 64)
        assert server.start("jobs/0", "-m", "0.3").communicate()[0] == b""
        assert sockets() == 64
    server.curl("jobs/0").refusal(404)


def test_a_slow_client_is_dropped_but_not_one_that_waits(project, serve):
    server = serve("--idle-timeout=1")
    curl = server.start("do-eval/hold", "-d", "{}")
    server.held_pid()
    with server.connect() as slow, pytest.raises(ConnectionError):
        wait_until(lambda: slow.sendall(b"G"), timeout=10)
    project.write("go", "")
    assert server.finish(curl).result() == [{"value": "done"}]


def test_a_build_without_the_library_says_so(project):
    alone = project.write("bin/fairway", PROGRAM.read_bytes())
    alone.chmod(0o755)
    done = subprocess.run([alone, "serve"], capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "needs libmicrohttpd" in done.stderr
