"""Inputs that could be sealed with exit 0 and a part missing, a wrong label or a double count."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import corpora

SEAL = ("--out", "out", "--no-store", "--workers", "1")


def write_lines(path, *records):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))


def column(name):
    return pq.read_table("out/manifest.parquet").sort_by("input_ordinal")[name].to_pylist()


def write_classes(path, licences=(1, 0, -1)):
    features = {
        "language": {"_type": "ClassLabel", "names": ["en", "de"]},
        "license": {"_type": "ClassLabel", "names": ["mit", "isc"]},
    }
    table = pa.table(
        {"text": ["a", "b", "c"], "language": [0, 1, 0], "license": list(licences)},
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )
    pq.write_table(table, path)


def test_a_class_gives_its_name(attestrum):
    write_classes("a.parquet")
    attestrum("seal", "a.parquet", *SEAL)
    assert column("language") == ["en", "de", "en"]
    assert column("license_spdx") == ["ISC", "MIT", None]


def test_an_earlier_seal_of_class_numbers_passes_until_one_changes(attestrum):
    write_classes("a.parquet")
    with corpora.as_release_1(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("attestrum_engine.sources.labelling.encoded.class_names", lambda _: {})
        attestrum("seal", "a.parquet", *SEAL)
    assert column("license_spdx") == ["1", "0", "-1"]
    assert "class numbers" in attestrum("verify", "out", "--corpus", "a.parquet").out
    write_classes("a.parquet", licences=(0, 0, -1))
    attestrum("verify", "out", "--corpus", "a.parquet", code=6)


@pytest.mark.parametrize("kind", [None, pa.string(), pa.json_()])
@pytest.mark.parametrize("holder", ["meta", "metadata"])
def test_json_text_under_meta_gives_labels(attestrum, holder, kind):
    values = ['{"url": "https://a.example/1", "language": "de"}', "{broken", None, "[1]"]
    name = "a.parquet" if kind else "a.jsonl"
    if kind:
        pq.write_table(pa.table({"text": list("abcd"), holder: pa.array(values, kind)}), name)
    else:
        write_lines(name, *({"text": "a", holder: value} for value in values))
    attestrum("seal", name, *SEAL)
    assert column("registered_domain") == ["a.example", None, None, None]
    assert column("language") == ["de", None, None, None]


def test_a_field_that_differs_from_the_content_only_in_case_is_listed(attestrum):
    write_lines("a.jsonl", {"text": "one", "Text": "two"})
    assert "neither content nor label: Text" in attestrum("seal", "a.jsonl", *SEAL).out


def test_questions_in_a_metadata_file_are_asked_about(attestrum):
    write_lines("set/metadata.jsonl", {"file_name": "a.jpg", "question": "Who?", "answer": "A cat"})
    Path("set/a.jpg").write_bytes(b"image")
    assert "--content answer --content question" in attestrum("seal", "set", *SEAL, code=2).err
    attestrum("seal", "set", "--content", "answer", "--content", "question", *SEAL)
    assert column("source_url") == ["a.jpg", "a.jpg#answer", "a.jpg#question"]
    attestrum("seal", "set", "--exclude", "metadata.jsonl", "--force", *SEAL)
    assert column("source_url") == ["a.jpg"]


def test_a_page_follows_its_interim_responses(attestrum):
    block = (
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
        b"HTTP/1.1 200 OK\r\ntdm-reservation: 1\r\n\r\npage"
    )
    head = "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: https://a.example/\r\n"
    head += f"Content-Length: {len(block)}\r\n\r\n"
    Path("a.warc").write_bytes(head.encode() + block + b"\r\n\r\n")
    assert "200: 1" in attestrum("seal", "a.warc", *SEAL).out
    assert column("size_bytes") == [len(b"page")]
    assert column("signals")[0]["tdmrep_reservation"] == 1


def test_an_index_page_is_not_sealed_for_its_folder(attestrum, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    write_lines("set/a.jsonl", {"text": "one"})
    handler = partial(SimpleHTTPRequestHandler, directory=Path.cwd())
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/set"
        try:
            for source in url, f"{url}/":
                assert "is a web page" in attestrum("seal", source, *SEAL, code=2).err
            attestrum("seal", f"{url}/", "--whole-files", *SEAL)
        finally:
            server.shutdown()


def test_merge_refuses_two_seals_of_one_shard(attestrum):
    def seal(source, out, *options):
        attestrum("seal", source, "--out", out, "--no-store", "--workers", "1", *options)

    for name in "a.jsonl", "b.jsonl":
        write_lines(name, {"text": "one"}, {"text": "two"})
    with corpora.as_release_1():
        seal("a.jsonl", "old")
    seal("a.jsonl", "new")
    seal("a.jsonl", "licensed", "--license", "MIT")
    seal("a.jsonl", "other-dataset", "--dataset", "other")
    seal("b.jsonl", "other-file")
    for repeat in "old", "licensed":
        assert "count twice" in attestrum("merge", "new", repeat, "--out", "out", code=2).err
    attestrum("merge", "new", "other-dataset", "other-file", "--out", "out")
    assert len(column("source_url")) == 6
