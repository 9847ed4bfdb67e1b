"""What a purge chooses, what it leaves, and what every reader says afterwards."""

import io
import json
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pyarrow as pa
import pytest

import attestrum_engine as engine
from attestrum_engine.base.cache import cache_folder
from attestrum_engine.store import Purged, packs
from tests.support import PROJECT, manifests, tree
from tests.support.corpora import put, save
from tests.support.purging import GONE, STORE, holders, id_of, loose, seal, shown, text

PURGE = ("purge", "v1", "--where", GONE, "--yes")
VERIFY = ("verify", "v1", "--store", STORE)
BAD = [text(f"bad {number}") for number in range(3)]
GOOD = [text(number) for number in range(12)]
PIECE = packs.PIECE_BYTES


@pytest.fixture
def sealed():
    seal(BAD, GOOD)
    assert holders(BAD)


def segment_files(name):
    return sorted(Path(STORE).glob(f"segments/*/{name}"))


def seal_with_exclusions():
    """v2 excludes BAD, and one of the two rows of GOOD[0]. It does not list GOOD[1]."""
    never_stored = text("never stored")
    rows = [(one, "gone") for one in (*BAD, never_stored, GOOD[0])] + [(GOOD[0], "kept")]
    records = [{"text": one.decode(), "url": f"https://a.example/{name}/"} for one, name in rows]
    save("v2.jsonl", records)
    put(
        "corpus.toml", f'[[source]]\npath = "v2.jsonl"\n[[exclude]]\nwhere = "{GONE}"\nreason = "x"'
    )
    engine.seal("corpus.toml", "v2")
    return never_stored


def test_by_default_only_wholly_excluded_documents_go(sealed, attestrum):
    never_stored = seal_with_exclusions()
    seals = tree("v1"), tree("v2")
    said = attestrum("purge", "v2", "--yes").out
    assert "for good: 4 documents (800 B)" in said and "0 of them still trained on" in said
    assert f"{Path(STORE).absolute()}, which holds 3 of them" in said and "other version" in said
    assert not holders(BAD) and list(map(shown, GOOD)) == GOOD
    assert (tree("v1"), tree("v2")) == seals
    for version, content in ("v1", BAD[0]), ("v2", BAD[0]), ("v2", never_stored):
        assert "was purged" in attestrum("show", version, id_of(content), code=1).err
    assert seal([never_stored], GOOD, "v3").purged == 1 and not holders([never_stored])


def test_one_matching_row_is_enough_and_the_plan_says_so(sealed, attestrum):
    seal_with_exclusions()
    before = tree(".")
    plan = engine.purge("v2", "NOT included")
    assert (plan.documents, plan.partly_matched, plan.trained_on) == (5, 1, 1)
    assert id_of(GOOD[0]) in plan.ids() and tree(".") == before
    assert "1 of them also in rows that do not match" in plan.summary()
    assert "1 of them still trained on" in plan.summary()
    assert plan.carry_out().packs == 1 and not holders(GOOD[:1])
    attestrum("purge", "v2", "--where", "TRUE", "--yes")
    assert list(map(shown, GOOD[1:])) == GOOD[1:]


@pytest.mark.parametrize(
    ("answer", "code"), [(None, 2), ("n\n", 1), ("\n", 1), ("", 130), ("y\n", 0)]
)
def test_it_asks_first(sealed, attestrum, monkeypatch, answer, code):
    before = tree(".")
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n" if answer is None else answer))
    if answer is not None:
        monkeypatch.setattr("attestrum_tui.cli.purge.is_interactive", lambda: True)
    assert "3 documents" in attestrum(*PURGE[:-1], code=code).out
    assert tree(".") == before if code else not holders(BAD)


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ([], 0, "no document to erase"),
        (["--where", " "], 2, "--where is empty"),
        (["--where", "nonsense = 1"], 2, "nonsense"),
        (["--where", "mark IS NULL"], 2, "attestrum-review.jsonl: no such file"),
        (["--where", GONE, "--where", "TRUE"], 2, "once"),
        (["--where", GONE, "--store", "v1"], 2, "is not a content store"),
    ],
)
def test_a_slip_changes_nothing(sealed, attestrum, arguments, code, words):
    before = tree(".")
    run = attestrum("purge", "v1", "--yes", *arguments, code=code)
    assert words in run.out + run.err and tree(".") == before


def test_what_a_review_marks_can_be_purged(sealed, attestrum):
    engine.Review("marks.jsonl").mark(id_of(BAD[0]), "problem")
    attestrum("purge", "v1", "--where", "mark = 'problem'", "--review", "marks.jsonl", "--yes")
    assert not holders(BAD[:1]) and list(map(shown, BAD[1:])) == BAD[1:]


def test_no_store_in_reach_is_passed_over(sealed, attestrum):
    put("v1/.attestrum/attestrum-store.json", "{")
    assert "is damaged" in attestrum(*PURGE, code=1).err and holders(BAD)
    shutil.rmtree("v1/.attestrum")
    shutil.rmtree(STORE)
    assert "nothing to purge from" in attestrum(*PURGE, code=2).err


def test_every_store_and_layout_loses_them(sealed, attestrum):
    shutil.copytree(STORE, "elsewhere")
    (first,) = Path(STORE, "segments").iterdir()
    shutil.copytree(first, first.with_name("copy"))
    rust = Path("v1", STORE)
    for content in (*BAD, GOOD[0]):
        put(loose(content, rust), content)
    put(rust / "tmp" / ".attestrum-tmp.7-1", BAD[0][:100])
    put(first / "0123.draft", BAD[1])
    put(Path(STORE, "segments", ".attestrum-work-00", "files", "segment", "1.draft"), BAD[2])
    os.link(first / "0.arrow", "backup.arrow")
    said = attestrum(*PURGE).out
    assert "2 packs written again" in said and "3 files of the Rust tool" in said
    assert "0.arrow: a link keeps the old bytes" in said
    assert not holders(BAD, STORE, rust) and loose(GOOD[0], rust).exists()
    assert shown(BAD[0], store="elsewhere") == BAD[0]


def test_a_pack_on_another_disk_is_erased_there(sealed, attestrum):
    (pack,) = segment_files("0.arrow")
    Path("disk").mkdir()
    pack.symlink_to(pack.rename(Path("disk/moved").absolute()))
    attestrum(*PURGE)
    assert not holders(BAD, "disk") and pack.is_symlink() and shown(GOOD[0]) == GOOD[0]


def test_spare_copies_that_no_index_lists_go_too(monkeypatch):
    """Tasks can't see each other's documents, and a few repeats are left in their packs."""
    monkeypatch.setattr("attestrum_engine.store.writing.TOLERATED_WASTE", 1)
    whole = [text(f"whole {number}", 2 * PIECE) for number in range(2)]
    large = text("large", PIECE + 999)
    for shard, contents in enumerate([[BAD[0], *whole, large]] * 2 + [[text("other", 4 * PIECE)]]):
        save(f"corpus/{shard}.jsonl", [{"text": one.decode()} for one in contents])
    with ThreadPoolExecutor(3) as threads:
        engine.seal("corpus", "v1", executor=threads, workers=3)
    gone = [BAD[0], whole[1], large]
    holding = holders(gone)
    assert len(holding) >= 2
    others = {path: path.stat().st_ino for path in segment_files("*.arrow") if path not in holding}
    names = ", ".join(f"'{id_of(one)}'" for one in gone)
    engine.purge("v1", f"document_id IN ({names})").carry_out()
    assert not holders(gone) and shown(whole[0]) == whole[0]
    assert others and others == {path: path.stat().st_ino for path in others}


def test_a_piece_of_another_document_stays_though_it_equals_a_purged_one(attestrum):
    head, tail = text("head", PIECE), text("tail")
    seal([head, tail], [head + tail])
    attestrum(*PURGE)
    assert shown(head + tail) == head + tail
    assert "1 included document, each" in attestrum(*VERIFY).out


@pytest.mark.parametrize("seed", range(6))
def test_random_purges_of_random_stores(seed, monkeypatch):
    random = Random(seed)
    monkeypatch.setattr(packs, "BATCH_BYTES", random.choice([300, 2000]))
    for module in "store.purged", "store.locating", "store.erasing", "query.purging":
        monkeypatch.setattr(f"attestrum_engine.{module}.STEP", random.choice([2, 7, 100]))
    pool, purged, stored = [text(number, 60 + 2 * number) for number in range(40)], set(), set()
    for _ in range(4):
        gone, kept = random.choices(pool, k=6), random.choices(pool, k=15)
        listed, restore = {*gone, *kept}, random.random() < 0.3
        result = seal(gone, kept, restore_purged=restore)
        assert result.restored + result.purged == len(listed & purged)
        assert (result.stored, result.mended) == (len(listed - stored - purged), 0)
        purged = (purged - listed if restore else purged) | {*gone}
        stored = (stored | listed) - purged
        engine.purge("v1", GONE).carry_out()
        unread = {}
        batches = engine.contents(ids=map(id_of, pool)).batches(
            unread=lambda ids, why, to=unread: to.update(dict.fromkeys(ids.to_pylist(), why))
        )
        assert {one for batch in batches for one in batch["content"].to_pylist()} == stored
        assert {key.hex(): why for key, why in unread.items()} == {
            id_of(one): "purged" if one in purged else "missing" for one in {*pool} - stored
        }
        assert not holders(purged)


def overwrite(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def swap_places(folder):
    data = (folder / "places").read_bytes()
    (folder / "places").write_bytes(data[16:] + data[:16])


HARMS = {
    "no index": lambda folder: (folder / "ids").unlink(),
    "no places": lambda folder: (folder / "places").unlink(),
    "wrong places": swap_places,
    "altered id": lambda folder: overwrite(folder / "ids", bytes.fromhex(id_of(BAD[0])), bytes(32)),
    "no footer": lambda folder: os.truncate(folder / "0.arrow", _size(folder) - 30),
    "cut": lambda folder: os.truncate(folder / "0.arrow", _size(folder) * 55 // 100),
}


def _size(folder):
    return (folder / "0.arrow").stat().st_size


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_segment_loses_them_and_nothing_else(attestrum, monkeypatch, harm):
    monkeypatch.setattr(packs, "BATCH_BYTES", 400)
    seal(BAD, GOOD)
    HARMS[harm](*Path(STORE, "segments").iterdir())
    left = [one for one in GOOD if holders([one])]
    assert holders(BAD) and left
    attestrum(*PURGE)
    assert not holders(BAD) and all(holders([one]) for one in left)
    assert seal(BAD, GOOD).purged == 3 and not holders(BAD)
    attestrum(*VERIFY)


@pytest.mark.parametrize("victim", [BAD[0], GOOD[0]], ids=["purged", "kept"])
def test_damage_within_a_pack_is_neither_kept_nor_vouched_for(sealed, attestrum, victim):
    (path,) = segment_files("0.arrow")
    contents = [b"!" + one[1:] if one == victim else one for one in packs.Pack(path).batch(0)]
    writer = packs.PackWriter(path, 0)
    writer.write(contents)
    writer.close()
    attestrum(*PURGE)
    assert not holders(BAD) and seal(BAD, GOOD).mended == (victim in GOOD)
    attestrum(*VERIFY)


def test_a_batch_that_does_not_decode_goes_only_if_it_holds_one(attestrum, monkeypatch):
    monkeypatch.setattr(packs, "BATCH_BYTES", 100)
    seal(BAD[:1], GOOD[:1])
    (path,) = segment_files("0.arrow")
    path.write_bytes(path.read_bytes().replace(b"\x28\xb5\x2f\xfd", b"????", 2))
    mended = path.read_bytes().replace(b"????", b"\x28\xb5\x2f\xfd")
    put("mended/pack", mended)
    assert holders(BAD[:1], "mended") and not holders(BAD[:1])
    attestrum(*PURGE)
    assert b"????" not in path.read_bytes() and shown(GOOD[0]) == GOOD[0]


def test_readers_say_purged(sealed, attestrum):
    attestrum(*PURGE)
    said = attestrum(*VERIFY).out
    assert "12 included documents, each" in said and "3 purged" in said and "unfinished" not in said
    with pytest.raises(Purged, match="3 documents purged"):
        list(engine.contents("v1").batches())
    assert "unread: 3 purged" in attestrum("search", "v1", GOOD[0].decode()).err
    segment_files("0.arrow")[0].unlink()
    assert "3 purged" in attestrum(*VERIFY, code=6).out


def test_a_later_seal_leaves_them_out_unless_told(sealed, attestrum):
    attestrum(*PURGE)
    files, manifest = tree(Path(STORE, "segments")), tree("v1")
    again = ("seal", "v1.jsonl", "--out", "v1", "--force")
    said = attestrum(*again).out
    assert "3 included documents sealed but not stored" in said and "mended" not in said
    assert (tree(Path(STORE, "segments")), tree("v1")) == (files, manifest)
    assert "needs a store" in attestrum(*again, "--restore-purged", "--no-store", code=2).err
    assert "3 purged documents stored again" in attestrum(*again, "--restore-purged").out
    assert list(map(shown, BAD)) == BAD and "purged" not in attestrum(*VERIFY).out
    attestrum(*PURGE)
    assert not holders(BAD)


def test_checksums_stay_true(sealed, attestrum):
    attestrum(*PURGE)
    (path,) = segment_files("checksums")
    assert dict(line.split()[::-1] for line in path.read_text().splitlines()) == {
        name: id_of(path.with_name(name).read_bytes()) for name in ("0.arrow", "places")
    }
    listed = b"".join(sorted(bytes.fromhex(id_of(one)) for one in BAD))
    assert Path(STORE, "purged/ids").read_bytes() == listed + bytes.fromhex(id_of(listed))


@pytest.mark.parametrize("length", [0, 64, 127, None])
def test_a_damaged_list_lets_nothing_back_in(sealed, attestrum, length):
    attestrum(*PURGE)
    path = Path(STORE, "purged/ids")
    path.unlink() if length is None else os.truncate(path, length)
    run = attestrum("seal", "v1.jsonl", "--out", "again", code=8 if length is None else 1)
    assert "from a backup" in run.err and not holders(BAD)


def test_a_store_of_the_first_release(attestrum):
    shutil.copytree(PROJECT / "tests" / "stored" / "0.1.0", ".", dirs_exist_ok=True)
    row = next(one for one in manifests.read("v1") if one["included"])
    name = row["document_id"].hex()
    content = attestrum("show", "v1", name, "--store", "store").out.encode()
    attestrum("purge", "v1", "--where", f"document_id = '{name}'", "--store", "store", "--yes")
    stored = [
        one
        for path in Path("store").glob("segments/*/*.arrow")
        for batch in range(packs.Pack(path).batches)
        for one in packs.Pack(path).batch(batch)
    ]
    assert stored and content not in stored
    assert "1 purged" in attestrum("verify", "v1", "--store", "store").out
    assert json.loads(Path("store/attestrum-store.json").read_text()) == {"version": 2}


def test_nothing_worked_out_from_the_text_is_left_or_used(planted, attestrum, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(Path("tmp").absolute()))
    Path("tmp").mkdir()
    listing = ("list", "new", "--where", "secrets > 0", "--columns", "document_id")
    found = {json.loads(line)["document_id"] for line in attestrum(*listing).out.splitlines()}
    contents = [b"".join(engine.show("new", one)) for one in found]
    attestrum("scan", "new", "--out", "before")

    def stop(_):
        if list(Path("stopped").glob(".*/*/*")):
            raise engine.Cancelled

    with pytest.raises(engine.Cancelled):
        engine.scan("new", "stopped", progress=stop)
    put("tmp/.attestrum-work-00/files/entry", contents[0])
    index = tree(cache_folder() / "index")
    assert found and index and tree("stopped")

    said = attestrum("purge", "new", "--where", "secrets > 0", "--yes").out
    assert f"{len(found)} of them still trained on" in said and "  filter   read " in said
    assert not any(map(tree, [cache_folder(), "stopped", "tmp"]))
    for name, data in index.items():  # As if a reader had written them after the purge.
        put(cache_folder() / "index" / name, data)
    after = attestrum(*listing)
    assert not after.out and f"{len(found)} purged" in after.err
    assert f"({len(found)} purged) here" in attestrum("verify", "before", "new").out
    attestrum("scan", "new", "--out", "after")
    coverage = json.loads(Path("after/findings.json").read_text())["corpora"][0]["analyses"][0]
    assert coverage["coverage"]["unread"]["purged"]["documents"] == len(found)
    assert "with the unread documents that it states" in attestrum("verify", "after", "new").out


def test_a_batch_holds_nothing_of_the_document_after_it():
    kept, following = text("kept", 66), text("following")
    Path(STORE).mkdir()
    writer = packs.PackWriter(Path(STORE, "0.arrow"), 0)
    writer.write(pa.array([kept, following])[:1])
    writer.close()
    assert holders([kept]) and not holders([following])
