"""`cluster` and `near_copies`, against a comparison of all pairs."""

import json
import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from pathlib import Path
from random import Random

import numpy as np
import pytest

from attestrum_engine.base.index import NO_INDEX, Index
from attestrum_engine.base.progress import unwatched
from attestrum_engine.content.coverage import Unread
from attestrum_engine.content.parts import TextPart
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.running import analysed
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.content.similar import buckets, pairs
from attestrum_engine.content.similar.clusters import NearCopies
from attestrum_engine.content.similar.runs import long_runs
from attestrum_engine.content.texts import Texts
from attestrum_engine.content.words import runs_of
from attestrum_engine.manifest.reader import Manifest
from tests.support.similar import changed, mixed_texts, shrink
from tests.support.texts import id_of, prose, runs, seal_files, seal_records, similarity


def clustered(version, index=NO_INDEX, **settings):
    """Each read id's cluster and count of near copies, and all that was found."""
    reader = Reader(Manifest(version), unwatched, ContentSettings(**settings), index)
    (found,) = analysed(reader, [NearCopies()], unwatched)
    numbers = np.arange(len(reader.documents))
    columns = [found.columns[name].take(numbers).to_pylist() for name in ("cluster", "near_copies")]
    rows = zip(reader.documents.ids, *columns, strict=True)
    return {one.tobytes().hex(): (first.hex(), n) for one, first, n in rows if first}, found


def expected(texts):
    sets = {id_of(text): runs(text) for text in texts}
    groups = {one: {one} for one in sets}
    for (one, ours), (other, theirs) in combinations(sets.items(), 2):
        if ours and 5 * len(ours & theirs) >= 4 * len(ours | theirs):
            joined = groups[one] | groups[other]
            groups |= dict.fromkeys(joined, joined)
    return {one: (min(group), len(group) - 1) for one, group in groups.items()}


def numbered(start, stop, family=0):
    return " ".join(f"f{family}w{number}" for number in range(start, stop))


@pytest.fixture
def checked(monkeypatch):
    """How many pairs each step compared."""
    counts, compare = [], pairs.shared_runs

    def counting(left_sets, left, *others):
        counts.append(len(left))
        return compare(left_sets, left, *others)

    monkeypatch.setattr(pairs, "shared_runs", counting)
    return counts


@pytest.mark.parametrize("seed", range(4))
def test_clusters_are_those_of_all_pairs(seed, monkeypatch, small_pieces):
    shrink(monkeypatch, random := Random(seed))
    small_pieces(random)
    texts = mixed_texts(random, 30)
    rows, found = clustered(seal_records("v1", texts), workers=random.randint(1, 3))
    assert rows == expected(texts)
    sizes = {first: copies + 1 for first, copies in rows.values() if copies}
    redundant = {text for text in texts if rows[id_of(text)][0] != id_of(text)}
    largest = sorted(sizes, key=lambda first: (-sizes[first], first))[:20]
    assert found.details == {
        "clusters": len(sizes),
        "documents": sum(sizes.values()),
        "redundant_documents": len(redundant),
        "redundant_bytes": sum(len(text.encode()) for text in redundant),
        "largest": [{"cluster": first, "documents": sizes[first]} for first in largest],
    }


def test_the_columns_in_a_list(attestrum):
    chain = [numbered(start, start + 104) for start in range(0, 100, 5)]
    assert similarity(chain[0], chain[-1]) < 0.1
    same_words = ["Ｃafé au lait", "cafe\u0301, AU lait!"]
    texts = [*chain, *same_words, "cafe au lait", "", "?", "!"]
    seal_files("v1", {f"{n}.txt": text for n, text in enumerate(texts)} | {"a.png": "image"})
    out = attestrum("list", "v1", "--columns", "document_id,cluster,near_copies").out
    rows = {one: rest for one, *rest in (json.loads(line).values() for line in out.splitlines())}
    assert rows.pop(id_of("image")) == [None, None]
    for group in chain, same_words, *([text] for text in texts[-4:]):
        for text in group:
            assert rows.pop(id_of(text)) == [min(map(id_of, group)), len(group) - 1]
    assert not rows


@pytest.mark.parametrize("size", [5, 20, 100, 500])
def test_pairs_at_the_threshold_are_linked_and_those_below_are_not(size):
    def with_shorter(families, shared):
        return [numbered(0, count + 4, one) for one in families for count in (size, shared)]

    at = with_shorter(range(150), size * 4 // 5)
    below = with_shorter(range(150, 200), size * 4 // 5 - 1)
    assert similarity(*at[:2]) == 0.8
    rows, _ = clustered(seal_records("v1", at + below))
    assert sum(rows[id_of(text)][1] for text in at) >= 0.96 * len(at)
    assert not any(rows[id_of(text)][1] for text in below)


@pytest.mark.parametrize("count", [500, 2000])
def test_copies_of_a_template_take_few_checks_each(count, checked, monkeypatch):
    monkeypatch.setattr(buckets, "LARGEST", 200)
    template = numbered(0, 40)
    close = [f"{template} own{number}" for number in range(count)]
    apart = [f"{numbered(0, 40, 1)} {numbered(0, 6, 2 + number)}" for number in range(count)]
    rows, _ = clustered(seal_records("v1", close + apart))
    assert {rows[id_of(text)] for text in close} == {(min(map(id_of, close)), count - 1)}
    assert not any(rows[id_of(text)][1] for text in apart)
    assert sum(checked) < 20 * len(rows)


def test_equal_sets_of_runs_take_no_check(checked):
    texts = [f"The same {'-' * number} words" for number in range(300)]
    rows, _ = clustered(seal_records("v1", texts))
    assert set(rows.values()) == {(min(map(id_of, texts)), 299)}
    assert not sum(checked)


def test_links_within_a_crowd_are_found():
    random, template = Random(1), numbered(0, 104)
    star = [template, *(f"{template} {prose(random, 16)}" for _ in range(300))]
    own = [f"{numbered(0, 104, 1)} {prose(random, 4)}" for _ in range(150)]
    couples = [f"{text} {prose(random, 12)}" for text in own for _ in range(2)]
    assert similarity(*star[1:3]) < 0.8 < similarity(*star[:2])
    assert similarity(*couples[1:3]) < 0.8 < similarity(*couples[:2])
    rows, _ = clustered(seal_records("v1", star + couples))
    assert {rows[id_of(text)][1] for text in star} == {300}
    assert sum(rows[id_of(text)][1] == 1 for text in couples) >= 296


@pytest.mark.slow
def test_what_is_missed_depends_on_no_order_batch_worker_or_index(monkeypatch):
    monkeypatch.setattr(buckets, "LARGEST", 30)
    random, index = Random(2), Index.of_user()
    template = prose(random, 150)
    texts = [changed(random, template, 3) for _ in range(400)]
    rows, _ = clustered(seal_records("v1", texts[:300]))
    shutil.rmtree(".attestrum")
    assert rows != expected(texts[:300])  # Or there would be nothing that could vary.
    clustered(seal_records("v2", texts[100:]), index)
    random.shuffle(shuffled := texts[:300])
    seal_records("v3", shuffled)
    monkeypatch.setattr("attestrum_engine.content.similar.linking.PAIRS_AT_ONCE", 100)
    monkeypatch.setattr(buckets, "SORTED_AT_ONCE", 300)
    monkeypatch.setattr("attestrum_engine.content.similar.run_sets.RUNS_AT_ONCE", 20_000)
    assert clustered("v3", index, workers=3)[0] == rows


def test_on_other_processes():
    texts = mixed_texts(Random(8), 10)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        assert clustered(seal_records("v1", texts), executor=executor)[0] == expected(texts)


def test_a_next_version_checks_only_new_pairs(checked):
    index = Index.of_user()
    old = [numbered(0, count, family) for family in range(50) for count in (100, 95, 70)]
    clustered(seal_records("v1", old), index)
    assert sum(checked) > 100
    checked.clear()
    new = [*old[4:], numbered(0, 83, 9)]
    assert clustered(seal_records("v2", new), index)[0] == expected(new)
    assert 0 < sum(checked) <= 3


def test_a_purged_document_links_nothing():
    chain, index = [numbered(start, start + 104) for start in (0, 8, 16)], Index.of_user()
    seal_records("v0", chain[1:2])
    (pack,) = Path(".attestrum").rglob("*.arrow")
    assert clustered(seal_records("v1", chain), index)[1].details["documents"] == 3
    shutil.rmtree(pack.parent)
    rows, found = clustered("v1", index)
    assert rows == expected(chain[::2])
    assert list(found.coverage.unread) == [Unread.NOT_STORED]


def test_a_document_that_the_check_finds_damaged_stands_for_no_other(monkeypatch):
    equals = sorted((numbered(0, 100) + end for end in ".!?"), key=id_of)
    texts, index, read = [*equals, numbered(0, 99)], Index.of_user(), TextPart.texts
    clustered(seal_records("v1", equals), index)

    def with_rot(part, wanted=None):
        """As when a disk changes a byte, and not the file's time."""
        ids = [one.tobytes().hex() for one in part.part.copies["id"]]
        wanted = np.ones(len(ids), bool) if wanted is None else wanted
        part.part.damaged |= wanted & (np.array(ids) == id_of(equals[0]))
        return read(part, wanted & ~part.part.damaged)

    monkeypatch.setattr(TextPart, "texts", with_rot)
    rows, found = clustered(seal_records("v2", texts), index)
    assert rows == expected(texts[1:])
    assert list(found.coverage.unread) == [Unread.DAMAGED]


@pytest.mark.parametrize("seed", range(20))
def test_pieces_give_the_runs_of_the_whole(seed):
    random = Random(seed)
    text = "".join(random.choices("abc,,é\u0301漢か\u3099 ", k=random.choice([0, 4, 60])))
    step = random.randint(1, 9)
    pieces = [Texts.of([text[start : start + step]]) for start in range(0, len(text), step)]
    found = np.concatenate(list(long_runs(lambda: iter(pieces))))
    assert found.tolist() == runs_of(Texts.of([text]).words, 5).hashes.tolist()


def test_long_texts(monkeypatch):
    monkeypatch.setattr("attestrum_engine.base.limits.WHOLE_TEXT_BYTES", 5 << 20)
    monkeypatch.setattr("attestrum_engine.content.similar.run_sets.RUNS_AT_ONCE", 2000)
    words = [f"{number}{'a' * 1000}" for number in range(7000)]
    whole, long, longer = (",".join(words[:count]) for count in (4804, 6004, 7000))
    other, endless = ",".join(words[2000:] + words[::-5]), "a" * (9 << 20)
    texts = [whole, long, longer, other, endless]
    rows, found = clustered(seal_files("v1", {f"{n}.txt": one for n, one in enumerate(texts)}))
    assert [rows[id_of(text)][1] for text in texts[:4]] == [2, 2, 2, 0]
    assert list(found.coverage.unread) == [Unread.TOO_LONG]
