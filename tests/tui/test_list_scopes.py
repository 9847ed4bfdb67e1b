"""A list as a scope, and the command that repeats it."""

import json
import shlex
from pathlib import Path

import pytest

import attestrum_engine as engine
from attestrum_engine import query
from attestrum_engine.base.progress import unwatched
from attestrum_engine.filters.sql import listed
from tests.support import manifests
from tests.support.corpora import put

WANTED = [f"https://site{number % 7}.example/{number}" for number in range(0, 40, 4)]


@pytest.fixture(autouse=True)
def corpus(own_folder):
    rows = [
        manifests.row(
            number, source_url=f"https://site{number % 7}.example/{number}", included=number != 8
        )
        for number in range(40)
    ]
    manifests.write_folder("v1", manifests.in_order(rows))
    lines = [
        "URL",
        *(url.replace("https://", "www.") for url in WANTED[:-1]),
        f"{36:064x}",
        "a.pdf",
    ]
    put("it's a list.txt", "\n".join([*lines, *(f"a.example/{n}" for n in range(5000))]).encode())


def urls(run):
    return [json.loads(line)["source_url"] for line in run.out.splitlines()]


def searched(typed, version="v1"):
    audit = engine.audit(version)
    return audit, query.searched(audit, query.Scope.whole(is_comparison=False), typed, unwatched)[0]


@pytest.mark.parametrize("typed", ["it's a list.txt", "list: it's a list.txt"])
def test_a_path_opens_a_list_and_a_short_command_repeats_it(attestrum, typed):
    audit, scope = searched(typed)
    assert audit.total(scope).documents == len(WANTED)
    assert scope.steps[-1].searched.startswith("a list of 5,011 entries, 1 perhaps unreadable")
    listed._last_read.clear()
    command = scope.command(["v1"])
    assert len(command) < 100
    run = attestrum(*shlex.split(command)[1:])
    assert urls(run) == WANTED
    assert "1 perhaps unreadable" in run.err
    sample = urls(attestrum(*shlex.split(scope.sampled(3, "a", None).command(["v1"]))[1:]))
    assert len(sample) == 3
    assert set(sample) < set(WANTED)

    listed._last_read.clear()
    put("it's a list.txt", b"site1.example\n")
    assert "has other entries" in attestrum(*shlex.split(command)[1:], code=2).err


def test_a_file_is_still_found_by_its_bytes(attestrum):
    put("corpus/links.txt", "\n".join(WANTED).encode())
    put("prose.txt", b"It names\nhttps://site0.example/0\nin passing.\n")
    attestrum("seal", "corpus", "--out", "v2")
    for name, count in {"corpus/links.txt": 1, "prose.txt": 0}.items():
        audit, scope = searched(name, "v2")
        assert scope.steps[-1].title == f"same bytes as {Path(name).name}"
        assert audit.total(scope).documents == count


def test_an_edited_list_is_not_answered_from_the_index(attestrum):
    for url in WANTED[:2]:
        put("one.txt", url.encode())
        assert urls(attestrum("list", "v1", "--where", "included AND IN_LIST ('one.txt')")) == [url]
    assert len(urls(attestrum("list", "v1", "--where", "NOT in_list('one.txt')"))) == 39


def test_a_filter_that_goes_into_evidence_reads_no_list(attestrum):
    put("one.txt", WANTED[0].encode())
    put("a.jsonl", b'{"text": "a"}\n')
    rule = "[[exclude]]\nwhere = \"in_list('one.txt')\"\nreason = 'listed'\n"
    put("corpus.toml", f"[[source]]\npath = 'a.jsonl'\n{rule}".encode())
    run = attestrum("seal", "corpus.toml", "--out", "v2", code=None)
    assert run.code
    assert "in_list can't be used here" in run.err
