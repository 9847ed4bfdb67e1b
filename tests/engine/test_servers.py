"""Web servers that mislead, redirect, limit, stall and hang up."""

import os
import signal
import socket
import struct
import subprocess
import threading
import time
from email.utils import formatdate
from pathlib import Path

import aiohttp
import pytest

import attestrum_engine as engine
from attestrum_engine.base.remote.loop import quiet_loop
from tests.support import COMMAND, corpora, tree

LINES = b"".join(b'{"text": "line %04d"}\n' % number for number in range(1000))
HALF = len(LINES) // 2


@pytest.fixture
def local(attestrum):
    corpora.put("a.jsonl", LINES)
    attestrum("seal", "a.jsonl", "--out", "local")
    return tree("local")


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("claimed", [0, HALF, 10**6])
def test_the_length_that_head_gives_cuts_nothing_off(attestrum, web, local, claimed, ranges):
    web.ranges = ranges
    web.answer = lambda one: one.command == "HEAD" and (200, {"Content-Length": claimed}, b"")
    attestrum("seal", f"{web.url}/a.jsonl", "--out", "remote")
    assert tree("remote") == local


@pytest.mark.parametrize("parts", [True, False])
@pytest.mark.parametrize(("claimed", "code"), [(0, 1), (HALF, 1), (2 * HALF, 0), (10**6, 5)])
def test_where_only_head_gives_a_length_the_body_must_have_it(
    attestrum, web, local, claimed, code, parts
):
    def answer(request):
        if request.command == "HEAD":
            return 200, {"Content-Length": claimed}, b""
        if parts and (span := request.headers.get("Range", "").removeprefix("bytes=")):
            first, last = map(int, span.split("-"))
            return 206, {"Content-Range": f"bytes {span}/*"}, LINES[first : last + 1]
        return 200, {}, LINES

    web.answer = answer
    attestrum("seal", f"{web.url}/a.jsonl", "--out", "remote", code=code)
    assert tree("remote") == ({} if code else local)


@pytest.mark.parametrize(("shift", "code"), [(0, 0), (1, 5)])
def test_a_range_is_taken_for_what_the_server_says_it_is(attestrum, web, local, shift, code):
    def answer(request):
        first = int(request.headers["Range"].removeprefix("bytes=").partition("-")[0]) + shift
        body = LINES[first : first + 5000]
        return 206, {"Content-Range": f"bytes {first}-{first + len(body) - 1}/{len(LINES)}"}, body

    web.answer = answer
    attestrum("seal", f"{web.url}/a.jsonl", "--out", "remote", code=code)
    assert tree("remote") == ({} if code else local)


@pytest.mark.parametrize(
    ("location", "sent"),
    [
        ("/%61.jsonl?Signature=a%2Fb%7e%3D&x=%3A", "/%61.jsonl?Signature=a%2Fb%7e%3D&x=%3A"),
        ("/a.jsonl?name=a b", "/a.jsonl?name=a%20b"),
    ],
)
def test_a_redirect_is_followed_as_it_was_written(attestrum, web, local, location, sent):
    def answer(request):
        if request.path == "/latest/a.jsonl":
            return 302, {"Location": location}, b""
        return (request.command, request.path) != ("GET", sent) and (403, {}, b"")

    web.answer = answer
    attestrum("seal", f"{web.url}/latest/a.jsonl", "--out", "remote")
    assert tree("remote") == local


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(attestrum, web, local, monkeypatch, status, as_date):
    monkeypatch.setattr("attestrum_engine.base.waiting.sleep", (slept := []).append)
    after = formatdate(time.time() + 300, usegmt=True) if as_date else 300
    web.answer = lambda _: len(slept) < 5 and (status, {"Retry-After": after}, b"")
    attestrum("seal", f"{web.url}/a.jsonl", "--out", "remote")
    assert tree("remote") == local and slept == [pytest.approx(300, abs=60)] * 5


@pytest.mark.parametrize(("after", "requests"), [(0, 6), (86_400, 1)])
def test_a_limit_that_does_not_lift_is_an_error(attestrum, web, after, requests):
    web.answer = lambda _: (429, {"Retry-After": after}, b"")
    assert "limiting requests" in attestrum("inspect", f"{web.url}/m.parquet", code=5).err
    assert len(web.requests) == requests


@pytest.fixture
def stall(web):
    """Gives a file's size, and then nothing more. The event is set once a client is waiting."""
    reached, over = threading.Event(), threading.Event()

    def answer(request):
        if request.command == "GET" and request.headers.get("Range") != "bytes=0-0":
            reached.set()
            over.wait()

    web.answer = answer
    yield reached
    over.set()


@pytest.mark.parametrize(
    ("how", "command"),
    [
        (signal.SIGINT, "seal {}/a.jsonl --out out"),
        (signal.SIGTERM, "seal {}/a.jsonl --out out"),
        (signal.SIGTERM, "seal s3://bucket/a.jsonl --out out"),
        (signal.SIGINT, "inspect {}/local"),
    ],
)
@pytest.mark.slow(keep=1)
def test_a_signal_ends_the_wait_for_a_stalled_server(web, local, stall, how, command):
    corpora.put("bucket/a.jsonl", LINES)
    s3 = {
        "AWS_ENDPOINT_URL": web.url,
        "FSSPEC_S3_ANON": "true",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    arguments = [*COMMAND, *command.format(web.url).split()]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, env=os.environ | s3) as process:
        try:
            assert stall.wait(60)
            process.send_signal(how)
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 128 + how and errors in (b"", b"\nattestrum: interrupted.\n")
    assert not Path("out").exists()


def test_a_progress_callback_cancels_a_stalled_download(web, local, stall):
    def watch(status):
        if stall.is_set():
            raise engine.Cancelled

    with pytest.raises(engine.Cancelled):
        engine.compose(f"{web.url}/local", progress=watch)


@pytest.mark.parametrize(("resets", "code"), [(2, 0), (4, 5)])
@pytest.mark.slow(keep=1)
def test_a_reset_connection_prints_no_more_than_our_message(web, local, resets, code):
    def answer(request):
        nonlocal resets
        if resets and request.headers.get("Range") != "bytes=0-0":
            resets -= 1
            request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n{" % len(LINES))
            request.connection.setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
            )
            request.rfile.close()
            request.connection.close()
            raise ConnectionResetError

    web.answer = answer
    command = [*COMMAND, "seal", f"{web.url}/a.jsonl", "--out", "remote"]
    run = subprocess.run(command, capture_output=True, timeout=120)
    assert run.returncode == code and len(run.stderr.splitlines()) == bool(code)
    assert tree("remote") == ({} if code else local)


def test_the_event_loop_logs_all_but_aiohttps_complaints(caplog):
    lost = aiohttp.ClientConnectionError("Connection lost")
    for message, error in ("theirs", lost), ("a bug", KeyError()):
        quiet_loop().call_exception_handler({"message": message, "exception": error})
    assert caplog.messages == ["a bug"]
