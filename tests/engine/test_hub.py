import os
import subprocess

import pytest

from tests.support import COMMAND, corpora, tree
from tests.support.hub import REPOSITORY, Hub

URL = f"hf://{REPOSITORY}"


@pytest.fixture
def hub(web, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", web.url)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("attestrum_engine.base.remote.hub.get_token", lambda: os.getenv("HF_TOKEN"))
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.delenv("HF_TOKEN", raising=False)
    return Hub(web)


def put_texts(pattern, count):
    for number in range(count):
        corpora.put(pattern.format(number), f"text {number}")


def test_manifests_and_corpora_read_as_the_local_ones_do(demo, attestrum, hub):
    corpora.pinned_corpus("data")
    hub.commit(tree("."))
    for command in (
        "{0}v1 {0}v2/manifest.parquet --export {1}/reports",
        "seal {0}data --out {1}/sealed",
    ):
        attestrum(*command.format("", "local").split())
        attestrum(*command.format(f"{URL}/", "remote").split())
    assert tree("remote") == tree("local")


@pytest.mark.slow
def test_workers_use_the_token_and_the_commit_and_make_no_api_call(attestrum, hub):
    put_texts("data/a b#{}%41?@é.txt", 50)
    corpora.put("data/empty.txt", "")
    hub.token = "hf_s3cr3t"
    hub.commit(tree("."))
    attestrum("seal", "data", "--out", "local")
    corpora.put("netrc", "machine 127.0.0.1 login other password other")
    settings = {"HF_ENDPOINT": hub.web.url, "HF_HOME": ".hf", "HF_TOKEN": hub.token}
    command = [*COMMAND, "seal", f"{URL}/data", "--out", "remote", "--workers", "2"]
    env = os.environ | settings | {"NETRC": "netrc", "HF_HUB_OFFLINE": "0"}
    run = subprocess.run(command, env=env, capture_output=True, timeout=120)
    assert (run.returncode, run.stderr) == (0, b"") and tree("remote") == tree("local")
    assert len(hub.api_calls()) == 5  # The commit, the top folder, and three pages.
    assert len(hub.web.requests) == 5 + 2 * 51 and not hub.tokens_seen_by_storage


def test_files_named_in_many_folders_cost_few_calls(attestrum, hub):
    put_texts("c/{}/a.txt", 40)
    corpora.put("c/corpus.toml", "".join(f'[[source]]\npath = "{n}/a.txt"\n' for n in range(40)))
    hub.commit(tree("c"))
    attestrum("seal", "c", "--out", "local")
    attestrum("seal", URL, "--out", "remote")
    assert tree("remote") == tree("local") and len(hub.api_calls()) < 20


def test_a_push_during_a_seal_does_not_show_and_the_next_seal_sees_it(attestrum, hub):
    for name, text in ("old", "before"), ("new", "after!"):
        for path in "a.txt", "b/c.txt":
            corpora.put(f"{name}/{path}", text + path)
        attestrum("seal", name, "--out", f"local/{name}")
    hub.commit(tree("old"))

    def push_after_the_first_answer(request):
        hub.web.answer, answer = hub.answer, hub.answer(request)
        hub.commit(tree("new"))
        return answer

    hub.web.answer = push_after_the_first_answer
    for name in "old", "new":
        attestrum("seal", URL, "--out", f"remote/{name}")
    assert tree("remote") == tree("local")


@pytest.mark.parametrize("revision", ["refs/convert/parquet", "refs%2Fconvert%2Fparquet", None])
def test_a_revision_is_a_branch_or_a_commit(attestrum, hub, revision):
    put_texts("data/{}.txt", 2)
    commit = hub.commit(tree("."), "refs/convert/parquet")
    attestrum("seal", "data", "--out", "local")
    attestrum("seal", f"{URL}@{revision or commit}/data/", "--out", "remote")
    assert tree("remote") == tree("local")


@pytest.mark.parametrize("token", ["", "hf_s3cr3t"])
@pytest.mark.parametrize("command", ["seal {} --out out", "inspect {}/v1", "verify {}/v1"])
def test_a_private_repository_is_not_a_missing_file(attestrum, hub, monkeypatch, command, token):
    hub.token = "another"
    monkeypatch.setenv("HF_TOKEN", token)
    message = attestrum(*command.format(URL).split(), code=1).err
    assert "private" in message and "HF_TOKEN" in message
    assert "no such" not in message and "s3cr3t" not in message


@pytest.mark.parametrize(
    ("url", "words"),
    [
        (f"{URL}/b.txt", "no such file"),
        (f"{URL}/b/c.txt", "no such file"),
        (f"{URL}@v9/a.txt", "no such branch"),
        ("hf://datasets/name", "OWNER/NAME"),
    ],
)
def test_what_is_not_there_is_named(attestrum, hub, url, words):
    hub.commit({"a.txt": b"a"})
    assert words in attestrum("seal", url, "--out", "out", code=2).err


def test_a_gated_repository_lists_but_does_not_open(attestrum, hub):
    hub.commit({"a.txt": b"a"})
    gate = 403, {"X-Error-Code": "GatedRepo"}, b""
    hub.web.answer = lambda request: gate if "/resolve/" in request.path else hub.answer(request)
    assert "Accept its terms" in attestrum("seal", URL, "--out", "out", code=1).err


@pytest.mark.parametrize("step", ["/revision/", "cursor=", "/resolve/"])
def test_each_step_waits_out_the_rate_limit(attestrum, hub, monkeypatch, step):
    put_texts("data/{}.txt", 25)
    hub.commit(tree("data"))
    monkeypatch.setattr("attestrum_engine.base.waiting.sleep", (slept := []).append)
    limit = 429, {"RateLimit": '"api";r=0;t=280'}, b""
    hub.web.answer = lambda one: limit if step in one.path and not slept else hub.answer(one)
    attestrum("seal", "data", "--out", "local")
    attestrum("seal", URL, "--out", "remote")
    assert tree("remote") == tree("local") and slept == [280]
    assert len(hub.api_calls()) <= 4
