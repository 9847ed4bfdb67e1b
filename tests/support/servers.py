"""Servers that the tests start on loopback."""

import json
import os
import re
import subprocess
import threading
from hashlib import md5
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import pytest

from tests.support import TOOLS, tool


class _Files(BaseHTTPRequestHandler):
    """Serves the working folder, and misbehaves as `server.plan` says."""

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        plan, path = self.server.plan, Path(unquote(self.path.partition("?")[0]).lstrip("/"))
        plan.requests.append((self.command, self.path))
        if answer := plan.answer(self):
            status, headers, body = answer
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)
            return
        status = plan.statuses.get(path.name, plan.status)
        if status or not path.is_file():
            self.send_error(status or 404)
            return
        whole = body = path.read_bytes()
        span = plan.ranges and re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        self.send_response(206 if span else 200)
        if span:
            body = whole[int(span[1]) : int(span[2]) + 1]
            self.send_header(
                "Content-Range", f"bytes {span[1]}-{int(span[1]) + len(body) - 1}/{len(whole)}"
            )
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", md5(whole).hexdigest())
        self.end_headers()
        if self.command == "GET":
            if len(body) > 1000 and plan.drops:
                plan.drops, body = plan.drops - 1, body[: len(body) // 2]
            self.wfile.write(body)
            if len(body) > 1000:
                plan.after_sending()

    def log_message(self, *_):
        pass


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setattr("attestrum_engine.base.remote.retries.PAUSES", (0, 0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), _Files) as server:
        server.handle_error = lambda *_: None
        url = f"http://127.0.0.1:{server.server_port}"
        server.plan = SimpleNamespace(
            url=url,
            ranges=True,
            drops=0,
            status=None,
            statuses={},
            requests=[],
            answer=lambda request: None,  # Or a status, headers and a body.
            after_sending=lambda: None,
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.plan
        server.shutdown()


@pytest.fixture(scope="session")
def s3_endpoint():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def s3(s3_endpoint, monkeypatch):
    """Returns a function that uploads a folder and gives its URL."""
    import boto3

    settings = {
        "AWS_ENDPOINT_URL": s3_endpoint,
        "AWS_ACCESS_KEY_ID": "test-key-id",
        "AWS_SECRET_ACCESS_KEY": "test-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    client, bucket = boto3.client("s3"), f"bucket-{os.urandom(4).hex()}"
    client.create_bucket(Bucket=bucket)

    def upload(folder):
        for path in filter(Path.is_file, Path(folder).rglob("*")):
            client.put_object(Bucket=bucket, Key=path.as_posix(), Body=path.read_bytes())
        return f"s3://{bucket}/{folder}"

    return upload


@pytest.fixture(scope="session")
def sigstore_mock(tmp_path_factory):
    """A private Fulcio and Rekor, as the files that point a signer and a verifier to them."""
    modules = TOOLS / "npm" / "node_modules"
    if not (modules / "@sigstore" / "mock").is_dir():
        pytest.skip("needs @sigstore/mock; `make tools` installs it")
    command = [tool("node"), Path(__file__).with_name("sigstore_mock.cjs")]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"NODE_PATH": str(modules)}
    ) as server:
        config, folder = json.loads(server.stdout.readline()), tmp_path_factory.mktemp("sigstore")
        (folder / "trust.json").write_text(json.dumps(config))
        (folder / "root.json").write_text(json.dumps(config["trustedRoot"]))
        yield SimpleNamespace(config=folder / "trust.json", root=folder / "root.json")
        server.kill()


@pytest.fixture
def cluster():
    from distributed import LocalCluster

    options = {
        "dashboard_address": None,
        "worker_dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **options) as cluster:
        yield cluster
