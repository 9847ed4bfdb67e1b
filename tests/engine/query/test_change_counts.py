"""Moves and edits, against answers from the raw rows."""

import json
import random
import shlex
import shutil
from collections import Counter, defaultdict

import pytest

import attestrum_engine as engine
from attestrum_engine.query import change_counts, edits_in, moves_in
from attestrum_engine.query.rows import moves
from tests.support import corpora, manifests


def seal(name, pages):
    lines = (json.dumps({"text": text, "url": url}) for text, url in pages)
    engine.seal(corpora.put(f"{name}.jsonl", "\n".join(lines)), name)


def places(name):
    found = defaultdict(set)
    for row in manifests.read(name):
        found[row["document_id"].hex()].add((row["source_url"], row["registered_domain"]))
    return found


def naive_move(old, new):
    (before, left), (after, came) = (
        min(lost, default=(None, None)) for lost in (old - new, new - old)
    )
    if left != came:
        return left, came
    before, after = before.split("/"), after.split("/")
    if before[-1] != after[-1]:
        return "/".join(before), "/".join(after)
    while before[-1] == after[-1]:
        before, after = before[:-1], after[:-1]
    return "/".join([*before, "*"]), "/".join([*after, "*"])


@pytest.mark.parametrize("seed", range(3))
def test_moves_are_those_of_the_rows_however_they_are_cut(seed, monkeypatch):
    monkeypatch.setattr(moves, "PIECE_ROWS", 7 + 20 * seed)
    monkeypatch.setattr(change_counts, "CHUNK_ROWS", 50)
    rng = random.Random(seed)

    def url():
        return "https://{}.example/{}/{}".format(*map(rng.choice, ("aab", "xy", "112")))

    for name in "v1", "v2":
        seal(name, [(f"{n}", url()) for n in range(60) for _ in range(rng.choice([0, 1, 1, 1, 9]))])
    old, new = places("v1"), places("v2")
    expected = {
        key: naive_move(old[key], new[key]) for key in old.keys() & new if old[key] != new[key]
    }
    audit = engine.audit("v1", "v2", cache=False)
    for is_old in True, False:
        rows = audit.rows(audit.scope(old=is_old), columns=["document_id", *moves.MOVE_COLUMNS])
        assert all(tuple(move) == expected.get(key, (None, None)) for key, *move in rows.rows())
    found = moves_in(audit, audit.whole)
    assert {one[:2]: one.weight.documents for one in found} == Counter(expected.values())

    monkeypatch.setattr(change_counts, "MOST_HELD", 6)
    monkeypatch.setattr(change_counts, "MOST_BUCKETS", 3)
    assert set(few := moves_in(audit, audit.whole)) <= set(found) and len(few) == 3


def test_list_repeats_a_move(attestrum):
    seal("v1", [("a", "https://a.example/it's/1"), ("b", "https://a.example/2")])
    seal("v2", [("a", "https://a.example/new/1"), ("b", "https://b.example/2")])
    audit = engine.audit("v1", "v2")
    listed = {}
    for move in moves_in(audit, audit.whole):
        command = move.within(audit.whole).command(["v1", "v2"])
        listed[move.title] = json.loads(attestrum(*shlex.split(command)[1:]).out)["source_url"]
    assert listed == {
        "a.example → b.example": "https://b.example/2",
        "https://a.example/it's/* → https://a.example/new/*": "https://a.example/new/1",
    }
    added = attestrum(
        "list", "v1", "v2", "--change", "added", "--columns", "moved_to", "--no-cache"
    )
    assert added.out == ""


def test_edits_say_what_became_of_each_removed_document():
    page = " ".join(f"word{number}" for number in range(80))
    urls = [f"https://a.example/{number}" for number in range(4)]
    seal("v1", zip(["Same words", page, "It went", "It went"], urls, strict=True))
    seal("v2", zip(["same\nwords", page[:300]], urls[:2], strict=True))
    audit = engine.audit("v1", "v2")
    audit.coverage("edit")

    def counts(scope):
        return {edit.title: edit.weight.documents for edit in edits_in(audit, scope).kinds}

    paired = {"formatting only": 1, "words changed": 1, "shortened": 1}
    assert counts(audit.whole) == paired | {"no successor": 1}
    assert counts(audit.scope(change="added")) == paired
    shutil.rmtree(".attestrum")
    unread = edits_in(engine.audit("v1", "v2"), audit.whole)
    assert unread.total.documents == 3 and not (unread.kinds or unread.has_store)
