"""Mending a store, telling damage from the system's failures, and stores of many segments."""

import errno
import os
import resource
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from blake3 import blake3

import attestrum_engine as engine
from attestrum_engine.base.errors import VerificationError
from attestrum_engine.manifest import ids
from attestrum_engine.store import catalog, segment, tables
from tests.support import PROJECT, manifests, tree
from tests.support.corpora import put, save

VERIFY = ("verify", "out", "--store", ".attestrum")


def seal_contents(contents, out="out", **options):
    corpus = save("corpus.parquet", [{"data": content} for content in contents])
    return engine.seal(corpus, out, force=True, **options)


def shown(content, manifest="out"):
    return b"".join(engine.show(manifest, blake3(content).hexdigest()))


def flip(path, bit):
    data = bytearray(path.read_bytes())
    data[bit // 8] ^= 1 << bit % 8
    path.write_bytes(data)


HARMS = {
    "deleted": Path.unlink,
    "emptied": lambda path: os.truncate(path, 0),
    "cut": lambda path: os.truncate(path, path.stat().st_size // 2 + 1),
    "flipped": lambda path: flip(path, path.stat().st_size // 2 * 8 + 1),
}


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("part", ["0.arrow", "ids", "places"])
@pytest.mark.parametrize("is_first_release", [False, True])
@pytest.mark.slow(keep=4)
def test_sealing_again_mends_the_store(attestrum, harm, part, is_first_release):
    contents = [Random(number).randbytes(3000) for number in range(20)]
    seal_contents(contents)
    (folder,) = Path(".attestrum/segments").iterdir()
    if is_first_release:
        (folder / "checksums").unlink()
        shutil.rmtree(".attestrum/catalog")
    HARMS[harm](folder / part)
    left = tree(folder)
    assert "Sealing the corpus again mends the store" in attestrum(*VERIFY, code=6).out
    summary = attestrum("seal", "corpus.parquet", "--out", "out", "--force").out
    assert is_first_release or "  mended " in summary
    attestrum(*VERIFY)
    assert list(map(shown, contents)) == contents and tree(folder) == left
    again = seal_contents(contents)
    assert (again.stored, again.mended) == (0, 0)


def test_only_what_was_lost_is_stored_again():
    contents = [Random(0).randbytes(9 * 2**20), *(b"%d" % number for number in range(50))]
    seal_contents(contents)
    (pack,) = Path(".attestrum").rglob("*.arrow")
    flip(pack, 8 * 6 * 2**20)
    with ThreadPoolExecutor(2) as executor:
        sealed = seal_contents([*contents, b"new"], executor=executor)
    assert (sealed.stored, sealed.mended) == (1, 1) and shown(contents[0]) == contents[0]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_after_any_harm_to_any_part_a_seal_leaves_all_readable(seed, monkeypatch, small_pieces):
    small_pieces(random := Random(seed))
    for name in "segment.STEP", "catalog.STEP", "catalog.MERGED_AT_ONCE", "catalog.FAN_IN":
        monkeypatch.setattr(f"attestrum_engine.store.{name}", random.choice([2, 7, 100]))
    for _ in range(15):
        contents = [b"%d" % random.randrange(60) * 20 for _ in range(random.randint(1, 30))]
        seal_contents(contents)
        assert not engine.verify(["out"], engine.Expected(store=".attestrum")).failures
        assert all(shown(content) == content for content in contents[:8])
        parts = [*Path(".attestrum").glob("segments/*/*"), *Path(".attestrum").glob("catalog/*")]
        parts = [path for path in parts if path.stat().st_size]
        for path in random.sample(parts, 2):
            if random.random() < 0.7:
                flip(path, random.randrange(path.stat().st_size * 8))
            else:
                HARMS[random.choice(["deleted", "cut"])](path)


@pytest.mark.slow
def test_any_flipped_byte_of_a_pack_is_damage_or_harmless():
    seal_contents([content := b"some text " * 20])
    (pack,) = Path(".attestrum").rglob("*.arrow")
    for byte in range(pack.stat().st_size):
        flip(pack, bit := byte * 8 + Random(byte).randrange(8))
        with suppress(VerificationError):
            assert shown(content) == content
        flip(pack, bit)


def test_the_first_releases_store_takes_new_seals(attestrum):
    shutil.copytree(PROJECT / "tests/stored/0.1.0", ".", dirs_exist_ok=True)
    before = tree("store/segments")
    sealed = engine.seal("v2.jsonl", "again", store="store")
    assert (sealed.stored, sealed.mended) == (0, 0) and tree("store/segments") == before
    attestrum("verify", "v1", "again", "--store", "store")


@pytest.mark.parametrize("seed", range(20))
def test_the_search_agrees_with_a_set(seed):
    random = Random(seed)
    pool = [bytes([random.randrange(4)]) * 8 + random.randbytes(24) for _ in range(20)]
    pool += [random.randbytes(32) for _ in range(20)] + [bytes(32), b"\xff" * 32]
    known = sorted(random.sample(pool, random.randrange(30)))
    positions, found = tables.find(ids.from_bytes(b"".join(known)), ids.from_bytes(b"".join(pool)))
    assert [known[at] for at in positions[found]] == [one for one in pool if one in known]


def write_segments(count):
    """One document in each, from the format's description alone."""
    put(".attestrum/attestrum-store.json", '{"version":1}')
    contents = [b"document %d" % number for number in range(count)]
    for number, content in enumerate(contents):
        folder = f".attestrum/segments/{number:024x}"
        put(f"{folder}/ids", blake3(content).digest())
        put(f"{folder}/places", bytes(8) + len(content).to_bytes(8, "little"))
        table = pa.table({"content": [content]})
        with pa.ipc.new_file(f"{folder}/0.arrow", table.schema) as writer:
            writer.write_table(table)
    return contents


@pytest.mark.slow
def test_more_segments_than_files_may_be_open(attestrum, monkeypatch):
    contents = write_segments(600)
    seal_contents(contents, store=None)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 200, limits[1]))
    monkeypatch.setattr(tables, "_MAPPED_FROM_BYTES", 1)  # As if each were large.
    try:
        attestrum(*VERIFY)
        assert shown(contents[-1]) == contents[-1]
        assert seal_contents([*contents, b"new"]).stored == 1
        attestrum(*VERIFY)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)

    opened, original = set(), segment.Segment.__init__
    monkeypatch.setattr(
        segment.Segment, "__init__", lambda self, path: opened.add(path) or original(self, path)
    )
    assert seal_contents([contents[7], b"newer"]).stored == 1
    assert len(opened) == 2  # The one that holds the old document, and the new one.


def test_the_catalog_stays_a_few_files():
    for number in range(25):
        seal_contents([b"%d" % number])
    assert len(catalog.Catalog(Path(".attestrum/catalog")).parts) <= 4
    assert seal_contents([b"%d" % number for number in range(25)]).stored == 0


@pytest.mark.parametrize("code", [errno.EMFILE, errno.EACCES, errno.EIO, errno.ENOMEM])
@pytest.mark.parametrize("part", ["segments", "ids", "places", "0.arrow", "manifest.parquet"])
def test_a_system_error_is_not_damage(attestrum, monkeypatch, code, part):
    seal_contents([b"text"])

    def failing(function):
        def call(path, *arguments, **options):
            if isinstance(path, str | bytes | Path) and os.fsdecode(path).endswith(part):
                raise OSError(code, os.strerror(code))
            return function(path, *arguments, **options)

        return call

    before = tree(".")
    commands = [VERIFY, ("show", "out", blake3(b"text").hexdigest())]
    if part != "manifest.parquet":
        commands.append(("seal", "corpus.parquet", "--out", "again"))
    with monkeypatch.context() as patch:
        owners = [(pq, "ParquetFile")]
        if part != "manifest.parquet":
            owners = [(Path, "open"), (os, "listdir"), (pa, "OSFile")]
        for owner, name in owners:
            patch.setattr(owner, name, failing(getattr(owner, name)))
        for command in commands:
            run = attestrum(*command, code=1)
            assert os.strerror(code) in run.err and "damaged" not in run.out + run.err
    assert tree(".") == before


@pytest.mark.parametrize(
    "error",
    [
        OSError(errno.EIO, "Error reading bytes from file"),
        OSError("Too many open files (os error 24)"),
        pa.ArrowMemoryError("malloc of size 65536 failed"),
        pa.ArrowException("Failed to launch worker thread: Resource temporarily unavailable"),
    ],
)
def test_a_system_error_among_a_manifests_rows_is_not_damage(attestrum, monkeypatch, error):
    def fail(*_, **__):
        raise error

    seal_contents([b"text"])
    monkeypatch.setattr(pq.ParquetFile, "iter_batches", fail)
    assert "can't be read" in attestrum("verify", "out", code=1).err


@pytest.mark.parametrize("is_loose", [False, True])
@pytest.mark.parametrize(
    ("change", "fault"),
    [({}, None), ({"sha256": bytes(32)}, "another sha256"), ({"size_bytes": 5}, "another size")],
)
def test_verify_holds_each_rows_sha256_and_size_to_the_store(attestrum, is_loose, change, fault):
    digest = blake3(b"text").hexdigest()
    if is_loose:
        put(f".attestrum/cas/blake3/{digest[:2]}/{digest[2:4]}/{digest}.bin", b"text")
    else:
        seal_contents([b"text"], "first")
    row = manifests.row(bytes.fromhex(digest)) | {"sha256": sha256(b"text").digest()}
    manifests.write_folder("out", manifests.in_order([row | {"size_bytes": 4} | change]))
    run = attestrum(*VERIFY, code=6 if fault else 0)
    assert not fault or (f"1 with {fault}" in run.out and "mends" not in run.out)


def modes(folder):
    return {stat.S_IMODE(path.stat().st_mode) for path in Path(folder).rglob("*")}


def test_a_new_store_is_private_and_a_shared_one_stays_shared():
    mask = os.umask(0o022)
    try:
        seal_contents([b"a"])
        os.mkdir("made")
        seal_contents([b"a"], store="made")
        assert stat.S_IMODE(os.stat(".attestrum").st_mode) == 0o700
        assert modes(".attestrum") == modes("made") == {0o700, 0o600}
        assert modes("out") == {0o644}
        for path in Path("made").rglob("*"):
            path.chmod(0o750 if path.is_dir() else 0o640)
        seal_contents([b"b"], store="made")
        assert modes("made") == {0o750, 0o640}
    finally:
        os.umask(mask)


@pytest.mark.parametrize("seed", range(8))
def test_excluded_rows_are_counted_by_what_became_of_their_bytes(seed, small_pieces):
    small_pieces(random := Random(seed))
    earlier = {f"{number}" for number in random.sample(range(20), 8)}
    engine.seal(save("v1.jsonl", [{"text": text} for text in earlier]), "v1")
    rows = [(f"{random.randrange(20)}", random.random() < 0.3) for _ in range(50)]
    corpus = save("v2.jsonl", [{"text": text, "included": flag} for text, flag in rows])
    included = {text for text, flag in rows if flag}
    excluded = [text for text, flag in rows if not flag]
    sealed = engine.seal(corpus, "v2")
    assert sealed.excluded_copies == sum(text in included for text in excluded)
    assert sealed.excluded_but_stored == sum(text in earlier - included for text in excluded)
    assert engine.seal(corpus, "v3", store=None).excluded_copies == sealed.excluded_copies


def test_the_summary_says_what_became_of_excluded_documents(attestrum):
    attestrum("seal", save("v1.jsonl", [{"text": "old"}]), "--out", "v1")
    records = [{"text": text, "included": False} for text in ("old", "both", "never", "nor this")]
    corpus = save("v2.jsonl", [*records, {"text": "both"}])
    assert (
        "  excluded 2 documents, not trained on and not stored\n"
        "           1 document, not trained on, but still in the store from an earlier seal\n"
        "           1 document, trained on and stored all the same: an included row has the same bytes\n"
    ) in attestrum("seal", corpus, "--out", "v2").out
    assert "stored" not in attestrum("seal", corpus, "--out", "v3", "--no-store").out
