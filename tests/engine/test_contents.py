"""Reading a store in bulk."""

import multiprocessing
import shutil
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

import pyarrow as pa
import pytest
from blake3 import blake3

import attestrum_engine as engine
from tests.support import corpora

PIECE = 4 * 2**20


def seal(documents, out="out", **options):
    corpus = corpora.save("corpus.parquet", [{"data": one} for one in documents])
    engine.seal(corpus, out, force=True, **options)


def put_loose(document, store=".attestrum", stored=None):
    name = blake3(document).hexdigest()
    path = f"{store}/cas/blake3/{name[:2]}/{name[2:4]}/{name}.bin"
    corpora.put(path, document if stored is None else stored)


def joined(batches):
    """The documents in the order given, once all that a batch says of them is seen to hold."""
    documents, claims = [], []
    for row in (row for batch in batches for row in batch.to_pylist()):
        if not row["offset"]:
            documents.append(b"")
            claims.append((row["document_id"], row["size_bytes"]))
        assert row["offset"] == len(documents[-1]) and len(row["content"]) <= PIECE
        documents[-1] += row["content"]
    assert claims == [(blake3(one).digest(), len(one)) for one in documents]
    return documents


def read(contents, **options):
    unread = {"missing": [], "damaged": []}
    batches = contents.batches(
        unread=lambda ids, why: unread[why].extend(ids.to_pylist()), **options
    )
    return joined(batches), unread


def digests(documents):
    return sorted(blake3(one).digest() for one in documents)


def test_each_included_document_comes_once_in_the_order_it_was_stored():
    texts = ["b", "b", "", "left out", "a", "both"]
    records = [{"text": text, "included": text != "left out"} for text in texts]
    engine.seal(corpora.save("c.jsonl", [*records, {"text": "both", "included": False}]), "out")
    contents = engine.contents("out")
    assert len(contents) == 4
    assert joined(contents.batches()) == joined(contents.batches()) == [b"b", b"", b"a", b"both"]


@pytest.mark.parametrize("seed", range(12))
def test_after_any_harm_each_document_is_read_once_or_reported(seed, monkeypatch, small_pieces):
    small_pieces(random := Random(seed))
    for name, sizes in {
        "packs.BATCH_BYTES": (50, 400),
        "segment.STEP": (3, 100),
        "sweep.STEP": (3, 100),
        "parts.SORTED_AT_ONCE": (1, 7, 1000),
        "parts.SPAN_SHIFT": (16, 18),
        "parts.PART_BYTES": (60, 10_000),
        "parts.LOOSE_PART_FILES": (1, 3),
    }.items():
        monkeypatch.setattr(f"attestrum_engine.store.{name}", random.choice(sizes))
    documents = [random.randbytes(random.randrange(1, 40)) + b"%d" % n for n in range(90)]
    for number in range(4):  # Stores apart, so that the segments overlap.
        seal(random.sample(documents, 30), store=f"store{number}")
        shutil.copytree(f"store{number}", ".attestrum", dirs_exist_ok=True)
    for one in random.sample(documents, 15):
        put_loose(one, stored=random.choice([one, b"other"]))
    for path in random.sample(sorted(Path(".attestrum/segments").glob("*/[0ip]*")), seed % 4):
        data = bytearray(path.read_bytes())
        data[random.randrange(len(data))] ^= 1
        path.write_bytes(random.choice([data, data, data[: len(data) // 2]]))
    seal(wanted := random.sample(documents, 70), store=None)

    expected = {"read": [], "missing": [], "damaged": []}
    for one in wanted:
        try:
            assert b"".join(engine.show("out", blake3(one).hexdigest())) == one
            expected["read"].append(one)
        except engine.AttestrumError as error:
            expected["damaged" if error.exit_code == 6 else "missing"].append(one)
    found, unread = read(engine.contents("out"), workers=random.randint(1, 3))
    assert sorted(found) == sorted(expected.pop("read"))
    assert unread == {reason: digests(some) for reason, some in expected.items()}


def test_what_was_not_read_is_an_error_after_all_that_was():
    seal([b"a", b"b"])
    seal([b"a", b"b", b"c"], store=None)
    found = []
    with pytest.raises(engine.AttestrumError, match="1 document missing") as raised:
        for batch in engine.contents("out").batches():
            found += batch["content"].to_pylist()
    assert found == [b"a", b"b"] and blake3(b"c").hexdigest() in str(raised.value)

    next(Path(".attestrum").rglob("*.arrow")).unlink()
    with pytest.raises(engine.AttestrumError, match=r"missing.*2 documents damaged") as raised:
        list(engine.contents("out").map(list))
    assert raised.value.exit_code == 6

    shutil.rmtree(".attestrum")
    with pytest.raises(engine.AttestrumError, match=r"no \.attestrum store"):
        list(engine.contents("out").batches())


def test_a_copy_whose_size_is_damaged_is_no_sound_copy():
    seal([b"a"])
    places = next(Path(".attestrum").rglob("places"))
    places.write_bytes(places.read_bytes()[:8] + (3 * PIECE).to_bytes(8, "little"))
    assert read(engine.contents("out")) == ([], {"missing": [], "damaged": digests([b"a"])})


def test_any_ids_in_any_form():
    seal([b"a", b"b", b"c"])
    a, c, other = (blake3(one).digest() for one in (b"a", b"c", b"other"))
    for ids in [c, a.hex().upper(), c.hex(), other], pa.array([other, c, a], pa.binary(32)):
        assert read(engine.contents(ids=ids)) == ([b"a", b"c"], {"missing": [other], "damaged": []})
    assert list(engine.contents("out", ids=[]).batches()) == []
    for bad in "abc", "z" * 64, b"short", None:
        with pytest.raises(engine.AttestrumError, match="is not an id"):
            engine.contents(ids=[bad])


def test_processes_give_what_threads_do():
    documents = [b"small", Random(0).randbytes(PIECE + 1), b"x" * PIECE, b"last"]
    seal(documents)
    put_loose(loose := b"loose")
    contents = engine.contents(ids=digests([*documents, loose]))
    found = joined(contents.batches())
    assert sorted(found) == sorted([*documents, loose])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        assert joined(contents.batches(executor)) == found
        assert joined(batch for part in contents.map(list, executor) for batch in part) == found


@pytest.mark.parametrize("is_loose", [False, True])
@pytest.mark.slow(keep=1)
def test_a_large_document_is_never_whole_in_memory_nor_given_out_damaged(is_loose):
    corpora.put("c/large.bin", large := Random(1).randbytes(2**20) * 64)
    engine.seal("c", "out", store=None if is_loose else ".attestrum", workers=1)
    if is_loose:
        put_loose(large)
    hasher, contents = blake3(), engine.contents("out")
    tracemalloc.start()
    for batch in contents.batches():
        hasher.update(batch["content"][0].as_py())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert hasher.digest() == blake3(large).digest() and peak < 5 * PIECE

    next(batches := contents.batches())
    path = next(Path(".attestrum").rglob("*.bin" if is_loose else "*.arrow"))
    with path.open("r+b") as file:
        file.seek(path.stat().st_size * 9 // 10)
        file.write(b"harm" * 10)
    with pytest.raises(engine.AttestrumError, match="changed in the store"):
        list(batches)
    assert read(contents) == ([], {"missing": [], "damaged": digests([large])})


def test_a_part_keeps_its_key_while_its_documents_stay():
    def keys():
        return dict(engine.contents("out").map(lambda part: (tuple(joined(part)), part.key)))

    seal([b"a", b"b"])
    first = keys()
    seal([b"a", b"b", b"c"])
    second = keys()
    seal([b"a", b"c"])
    third = keys()
    assert first[b"a", b"b"] == second[b"a", b"b"] != third[b"a",]
    assert second[b"c",] == third[b"c",]


def test_a_part_says_when_it_left_something_out():
    put_loose(b"a")
    put_loose(b"b", stored=b"B")
    contents = engine.contents(ids=digests([b"a", b"b"]))
    results = contents.map(lambda part: (joined(part), part.is_damaged), unread=lambda *_: None)
    assert list(results) == [([b"a"], True)]
