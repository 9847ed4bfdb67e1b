import os
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path
from random import Random

import pytest
from blake3 import blake3

import attestrum_engine as engine
from tests.support import manifests, tree
from tests.support.corpora import put, save


def stored_bytes():
    return sum(map(len, tree(".attestrum").values()))


def test_show_gives_exact_bytes_by_any_prefix(attestrum):
    contents = [
        b"",
        b"\x1b[31m\xff\r\n",
        Random(0).randbytes(9 * 2**20),
        Random(1).randbytes(5 * 2**20),
    ]
    for number, content in enumerate(contents):
        put(f"c/{number}", content)
    attestrum("seal", "c", "--out", "deep/down/out")
    os.chdir("c")
    for content in contents:
        shown = attestrum("show", "../deep/down/out", blake3(content).hexdigest()[:7].upper()).out
        assert shown.encode(errors="surrogateescape") == content


def test_ids_are_found_in_any_row_group(attestrum):
    contents = {
        blake3(content).hexdigest(): content for content in (b"%d" % number for number in range(60))
    }
    for document_id, content in contents.items():  # As the Rust tool lays out its store.
        put(
            f".attestrum/cas/blake3/{document_id[:2]}/{document_id[2:4]}/{document_id}.bin", content
        )
    rows = manifests.in_order(
        manifests.row(bytes.fromhex(key))
        | {"sha256": sha256(content).digest(), "size_bytes": len(content)}
        for key, content in list(contents.items()) * 3
    )
    manifests.write("m.parquet", rows, group_rows=7)
    assert {key: b"".join(engine.show("m.parquet", key[:9])) for key in contents} == contents
    assert "several ids" in attestrum("show", "m.parquet", "a", code=2).err
    assert "no document" in attestrum("show", "m.parquet", "f" * 12, code=2).err
    attestrum("verify", "m.parquet", "--store", ".attestrum")


def test_equal_bytes_are_stored_once_across_tasks_and_seals():
    big = Random(0).randbytes(5 * 2**20)
    records = [{"data": Random(number).randbytes(10_000)} for number in range(100)] + [
        {"data": big}
    ]
    for number in range(4):
        save(f"c/{number}.parquet", records)
    with ThreadPoolExecutor(2) as executor:
        assert engine.seal("c", "v1", executor=executor, workers=4).stored == 101
    once = stored_bytes()
    assert once < 1.02 * (len(big) + 1_000_000)
    save("c/more.jsonl", [{"text": "new"}])
    assert engine.seal("c", "v2").stored == 1
    assert stored_bytes() < once + 2000
    assert engine.verify(["v1", "v2"], engine.Expected(store=".attestrum")).failures == []


def test_a_damaged_copy_is_never_shown(attestrum):
    content = Random(0).randbytes(1000)
    attestrum("seal", put("a.bin", content), "--out", "out")
    (pack,) = Path(".attestrum").rglob("*.arrow")
    pack.write_bytes(pack.read_bytes().replace(content[:4], b"\0\0\0\0"))
    run = attestrum("show", "out", blake3(content).hexdigest(), code=6)
    assert "damaged" in run.err and not run.out


def test_without_a_store_show_says_how_to_get_one(attestrum):
    attestrum("seal", put("a.txt", "a"), "--out", "out", "--no-store")
    assert not Path(".attestrum").exists()
    assert "without --no-store" in attestrum("show", "out", blake3(b"a").hexdigest(), code=1).err


@pytest.mark.parametrize("options", [("--out", "."), ("--out", "out", "--store", "out/store")])
def test_the_store_is_never_inside_the_seal(attestrum, options):
    assert "would publish the corpus" in attestrum("seal", put("a.txt", "a"), *options, code=2).err


def test_the_store_ignores_itself_and_has_a_version(demo, attestrum):
    assert Path(".attestrum/.gitignore").read_text() == "*\n"
    put(".attestrum/attestrum-store.json", '{"version":2}')
    assert "store of version 2" in attestrum("seal", "v1.jsonl", "--out", "again", code=8).err
