"""`attestrum history`, against a naive count over the manifests' rows."""

import gc
import json
import shutil
import weakref
from pathlib import Path
from random import Random

import pyarrow.parquet as pq
import pytest

import attestrum_engine as engine
from attestrum_engine.base import CHANGES, unwatched
from attestrum_engine.content import running
from attestrum_engine.manifest import version_labels
from attestrum_engine.query import History, Scope, Timeline, asked_scope, carried, presence
from attestrum_engine.query.history import walk
from attestrum_engine.query.marks import Mark, Marks
from tests.support import naive
from tests.support.texts import id_of, seal_records

ALL_FIVE = ("v1", "v2", "v3", "v4", "v5")


@pytest.fixture
def history(attestrum):
    def run(*arguments):
        return [json.loads(line) for line in attestrum("history", *arguments).out.splitlines()]

    return run


def column(lines, key):
    return [line[key] for line in lines]


def random_versions(random, count):
    for number in range(count):
        records = [
            {
                "text": f"page {page} is {'wet' if page % 3 else 'dry'}" + "!" * page,
                "url": f"https://a.example/{page}/{random.choice('aaab')}",
                "language": random.choice(["en", "en", "de", None]),
            }
            for page in random.choices(range(25), k=30)
        ]
        yield seal_records(f"r{number}", records)


@pytest.mark.parametrize("seed", range(2))
def test_each_line_is_what_a_naive_count_gives(seed, history, small_pieces):
    random = Random(seed)
    names = list(random_versions(random, 4))
    small_pieces(random)
    dry = {id_of(f"page {page} is dry" + "!" * page) for page in range(25)}
    filters = {
        "true": lambda _: True,
        "language = 'de'": lambda row: row["language"] == "de",
        "size_bytes > 25 AND source_url LIKE '%a'": lambda row: (
            row["size_bytes"] > 25 and row["source_url"].endswith("a")
        ),
        "content LIKE '%dry%'": lambda row: row["document_id"].hex() in dry,
    }
    versions = [pq.read_table(f"{name}/manifest.parquet").to_pylist() for name in names]
    for where, matches in filters.items():
        lines = history(*names, "--where", where)
        assert lines == history(*names, "--where", where), "again, from the index"
        for number, (line, rows) in enumerate(zip(lines, versions, strict=True)):
            matching = list(filter(matches, rows))
            expected = {
                "label": names[number],
                "root": Path(names[number], "merkle.root").read_text().strip(),
                "rows": len(matching),
                "bytes": sum(row["size_bytes"] for row in matching),
                **dict.fromkeys(CHANGES),
            }
            before = versions[number - 1]
            for kind, ids in naive.changes(before, rows).items() if number else ():
                side = filter(matches, before) if kind == "removed" else matching
                expected[kind] = len(naive.documents(list(side)).keys() & set(ids))
            assert {key: line[key] for key in expected} == expected
    assert history(*names) == history(*names, "--where", "true", "--no-cache")


@pytest.mark.parametrize("where", ["removed", "relabelled", "edit = 'none'"])
def test_a_filter_on_changes_counts_what_list_gives(where, history, attestrum):
    first, *rest = history(*random_versions(Random(3), 3), "--where", where)
    assert first["rows"] is first["bytes"] is None and "no version before" in first["note"]
    for number, line in enumerate(rest):
        listed = attestrum("list", f"r{number}", f"r{number + 1}", "--where", where).out
        assert line["rows"] == len(listed.splitlines())
    assert any(column(rest, "rows"))


def test_since_which_version_a_paragraph_is_there(story, attestrum):
    where = "has_phrase(content, 'the baker says that there will be bread for every house')"
    run = attestrum("history", *ALL_FIVE, "--where", where)
    lines = [json.loads(line) for line in run.out.splitlines()]
    assert column(lines, "rows") == [0, 0, 1, 1, 2]
    assert column(lines, "added") == [None, 0, 1, 1, 1]
    assert column(lines, "removed") == [None, 0, 0, 1, 0]
    assert lines[0]["unread"] == 39 and "v1: read 1,907 of 1,946 documents" in run.err
    assert presence(engine.history(*ALL_FIVE, where=where)) == (
        "In the corpus since v3: 2 documents in v5. Unread in v1 and v2: 39 documents (excluded)."
    )


def test_an_unread_version_is_no_zero(history):
    seal_records("a", ["the mill", "a barn"])
    Path("b.jsonl").write_text('{"text": "the mill again"}\n')
    engine.seal("b.jsonl", "b", store=None)
    seal_records("c", ["a barn"])
    lines = history("a", "b", "c", "--where", "content LIKE '%mill%'")
    assert column(lines, "rows") == [1, None, 0] and column(lines, "unread") == [0, 1, 0]
    assert column(lines, "added") == [None, None, 0]
    assert column(lines, "removed") == [None, 1, None]
    assert "1 in no store" in lines[1]["note"]
    said = presence(engine.history("a", "b", "c", where="content LIKE '%mill%'"))
    assert said.startswith("Not found in c. It was in a. Can't tell for b: read 0 of 1 ")


def test_the_store_and_the_probes_can_be_named(story, history, attestrum):
    shutil.move(".attestrum", "elsewhere")
    asked = "v3", "v4", "v5", "--where", "overlap >= 0.5", "--store", "elsewhere"
    assert "--against" in attestrum("history", *asked, code=2).err
    assert column(history(*asked, "--against", "arithmetic-test.jsonl"), "rows") == [2, 5, 20]


def test_fields_and_signals_that_only_some_versions_have(history):
    seal_records("a", ["one"])
    seal_records("b", ["one", "two"])
    seal_records("c", [{"text": "one", "score": 1, "robots_disallow": True}], keep=("score",))
    seal_records("d", [{"text": "two", "score": 1.5, "robots_disallow": False}], keep=("score",))
    lines = history(*"abcd", "--where", "fields.score > 1.2")
    assert column(lines, "rows") == [None, None, 0, 1]
    assert lines[0]["note"] == "fields.score was not kept"
    lines = history(*"abcd", "--where", "opt_out")
    assert column(lines, "rows") == [None, None, 1, 0] and "not recorded" in lines[1]["note"]
    assert column(lines, "removed") == [None, None, None, 1]
    assert column(lines, "added") == [None, None, 0, 0]


def test_marks_and_samples_follow_through_the_versions():
    names = [seal_records(name, list(name)) for name in ("abc", "bcd", "cdef")]
    marks = Marks({id_of("b"): Mark(id_of("b"), "problem")})
    versions = History(*names, marks=lambda: marks)
    marked = asked_scope(versions.columns, "mark = 'problem'", None, old=False, new=False)
    assert [one.rows for _, one in versions.versions(marked)] == [0, 1, 1]
    drawn = Scope().sampled(2, "seed")
    assert [one.rows for _, one in versions.versions(drawn)] == [2, 2, 2]
    assert carried(marked.sampled(2, "seed"), versions.manifests[:1], unwatched).sample
    assert (
        carried(Scope().changed("removed").sampled(2, "seed"), versions.manifests[:1], unwatched)
        == Scope()
    )


def test_a_new_domain_leads_the_trends_among_thousands():
    pages = [{"text": str(n), "url": f"https://d{n}.example/"} for n in range(2500)]
    added = [{"text": f"new {n}", "url": "https://new.example/"} for n in range(500)]
    versions = History(seal_records("a", pages), seal_records("b", pages + added))
    lenses = ["registered_domain", "modality", "opt_out"]
    timeline = Timeline.of(
        [one for _, one in versions.versions(Scope(), lenses=lenses)][::-1], lenses
    )
    first = timeline.trends["registered_domain", "documents"][0]
    assert (first.label, first.shares[1], first.tiny) == ("new.example", (500, 3000), {0})
    assert [timeline.only_value(lens) for lens in lenses] == [None, "text", None]


def test_content_is_analysed_once_and_few_versions_are_held(monkeypatch):
    names, read, audits = list(random_versions(Random(1), 6)), [], weakref.WeakSet()
    run, make = running.run, walk.Audit

    def counting_run(reader, *arguments):
        read.append(reader.manifest.path.parent.name)
        return run(reader, *arguments)

    def counting_audit(*manifests, **options):
        audits.add(audit := make(*manifests, **options))
        return audit

    monkeypatch.setattr(running, "run", counting_run)
    monkeypatch.setattr(walk, "Audit", counting_audit)
    versions = History(*names)
    scope = engine.audit(names[0]).scope("content LIKE '%dry%' OR content LIKE '%1%'")
    for _ in versions.versions(scope, lenses=["language"]):
        assert len(audits) <= 2 or (gc.collect() and len(audits) <= 2)
    assert sorted(read) == names
    assert [one.rows for _, one in History(names[0]).versions(Scope())] == [30]


@pytest.mark.parametrize(
    ("locations", "labels"),
    [
        ("a/v1/manifest.parquet b/v2 old.parquet", "v1|v2|old.parquet"),
        ("2024/sealed 2025/sealed/manifest.parquet x", "2024/sealed|2025/sealed|x"),
        ("a/b/c/ z/b/c y/c", "a/b/c|z/b/c|y/c"),
        ("v1 v2 ./v1/manifest.parquet", "v1|v2|v1 (2)"),
        ("https://u:pw@a.example/v/manifest.parquet?sig=1 s3://b/v", "a.example/v|b/v"),
    ],
)
def test_labels_tell_versions_apart(locations, labels):
    assert version_labels(locations.split()) == labels.split("|")


def test_bad_input_prints_no_line(attestrum):
    names = list(random_versions(Random(1), 3))
    Path("r0/merkle.root").write_text("0" * 64 + "\n")
    for arguments, said in [
        (names, "merkle.root"),
        (["r1", "gone", "r2"], "gone"),
        (["r1", "r2", "--where", "langauge = 'de'"], "language"),
        (["r1", "--where", "added"], "added"),
    ]:
        run = attestrum("history", *arguments, code=None)
        assert run.code and not run.out and said in run.err


def test_reports_of_three_versions_are_refused(attestrum):
    for more in [], ["--export", "out"]:
        assert "`attestrum history`" in attestrum("a", "b", "c", *more, code=2).err
    assert not Path("out").exists()
