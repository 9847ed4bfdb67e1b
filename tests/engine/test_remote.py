import shutil
from pathlib import Path

import pytest

from tests.support import corpora, tree

SECRET = "?X-Amz-Signature=s3cr3t"


@pytest.mark.parametrize("ranges", [True, False])
def test_reports_from_urls_equal_those_from_files(demo, attestrum, web, s3, ranges):
    web.ranges, web.drops = ranges, 2
    attestrum("v1", "v2", "--export", "local")
    attestrum(f"{web.url}/v1/manifest.parquet{SECRET}", s3("v2"), "--export", "remote")
    assert tree("remote") == tree("local")
    attestrum("verify", f"{web.url}/local", s3("v1"), f"{web.url}/v2/")


def test_a_manifest_is_downloaded_once_and_never_served_stale(demo, attestrum, web):
    attestrum("keygen", "--out", "k")
    attestrum("sign", "v1", "--key", "k.key")
    assert "Signed by" in attestrum("verify", f"{web.url}/v1", "--key", "k.pub").out
    # One byte for its size, then all, then one byte to see that it has not changed.
    assert web.requests.count(("GET", "/v1/manifest.parquet")) == 3
    shutil.copy("v2/manifest.parquet", "v1")
    assert "merkle.root" in attestrum("inspect", f"{web.url}/v1", code=6).err


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize(
    "command", [("--export", "out", "v1/manifest.parquet"), ("seal", "--out", "out", "v1.jsonl")]
)
def test_a_connection_that_keeps_dropping_gives_nothing(demo, attestrum, web, command, ranges):
    web.drops, web.ranges = 1000, ranges
    url = web.url.replace("//", "//me:s3cr3t@")
    run = attestrum(*command[:-1], f"{url}/{command[-1]}{SECRET}", code=5)
    assert command[-1] in run.err and "s3cr3t" not in run.err and not Path("out").exists()
    assert web.drops > 980


@pytest.mark.parametrize(("status", "code"), [(404, 2), (403, 1), (503, 5)])
def test_a_servers_refusal_has_its_exit_code(attestrum, web, status, code):
    web.status = status
    assert "s3cr3t" not in attestrum("inspect", f"{web.url}/m.parquet{SECRET}", code=code).err


@pytest.mark.parametrize("name", ["merkle.root", "bundle.sigstore.json", "policy.json"])
@pytest.mark.parametrize(("status", "code"), [(404, 0), (401, 1), (403, 1), (500, 5)])
def test_only_not_found_means_that_there_is_none(demo, attestrum, web, name, status, code):
    web.statuses[name] = status
    assert not code or name in attestrum("verify", f"{web.url}/v1", code=code).err
    attestrum("inspect", f"{web.url}/v1/manifest.parquet", code=0 if "policy" in name else code)


def test_a_signed_url_needs_no_extension(demo, attestrum, web):
    shutil.copy("v1/manifest.parquet", "latest")
    web.statuses["manifest.parquet"] = 403
    attestrum("inspect", f"{web.url}/latest{SECRET}")
    attestrum("inspect", f"{web.url}/v1{SECRET}", code=1)


@pytest.mark.parametrize(
    "command",
    [
        "inspect {}",
        "{} --export out",
        "seal {} --out out",
        "verify {}",
        "seal corpus.toml --out out",
    ],
)
def test_offline_makes_no_request(attestrum, web, command):
    corpora.put("corpus.toml", f'[[source]]\npath = "{web.url}/a.jsonl"')
    attestrum(*command.format(f"{web.url}/v1").split(), "--offline", code=3)
    assert web.requests == []


def test_a_folder_in_s3_seals_to_the_bytes_of_the_local_one(attestrum, s3):
    corpora.pinned_corpus("c")
    corpora.put("c/README.md", "A card")
    corpora.put("c/.cache/x", "hidden")
    attestrum("seal", "c", "--out", "local")
    assert "2 skipped" in attestrum("seal", s3("c"), "--out", "remote", "--workers", 2).out
    assert tree("remote") == tree("local")


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl.gz", "a.arrow", "a.csv"])
def test_a_shard_on_the_web_seals_without_its_secrets(attestrum, web, name, ranges):
    web.ranges, web.drops = ranges, 1
    attestrum("seal", corpora.save(name, corpora.mixed_records(200)), "--out", "local")
    assert "s3cr3t" not in attestrum("seal", f"{web.url}/{name}{SECRET}", "--out", "remote").out
    assert tree("remote") == tree("local")


def test_a_file_that_changes_on_the_server_is_refused(demo, attestrum, web):
    web.after_sending = lambda: shutil.copy("v2.jsonl", "v1.jsonl")
    assert "changed while" in attestrum("seal", f"{web.url}/v1.jsonl", "--out", "out", code=1).err


def test_a_url_is_no_output(demo, attestrum):
    assert "only be read" in attestrum("v1", "--export", "s3://bucket/out", code=2).err
