import json
import shlex
import shutil
from collections import Counter
from contextlib import chdir
from pathlib import Path
from random import Random

import pytest

import attestrum_engine as engine
from attestrum_engine import attention
from attestrum_engine.content.overlap import covering
from attestrum_engine.query import findings_of
from tests.support.manifests import in_order, read, write
from tests.support.overlap import shares
from tests.support.planted import write_lines
from tests.support.similar import changed
from tests.support.texts import id_of, prose, seal_records, similarity, words

PROBES = "arithmetic-test.jsonl"
PLANTED = {
    "lost_opt_out": ({"quotes": 17}, None),
    "opted_out": ({"gazette": 13}, 13),
    "also_excluded": ({"mirror": 8}, 0),
    "near_excluded": ({"mirror": 6}, None),
    "more_permissive": ({"atlas": 24}, None),
    "wrong_license": ({"essays": 5, "code": 4}, 2),
    "leaked": ({"homework": 14, "quizbank": 6}, 5),
    "partly_leaked": ({"homework": 3}, 0),
    "secrets": ({"code": 3}, 1),
    "personal_data": ({"parish": 7}, 2),
    "large_clusters": ({"handbook": 110, "stories": 41}, 162),
    "wrong_language": ({"dorfblatt": 12}, 3),
}
"""What the demo puts into each domain of v5, and how many v4 has."""


@pytest.fixture(scope="module")
def of_story(sealed_story):
    with chdir(sealed_story):
        audit = engine.audit(
            Path("v4").absolute(),
            Path("v5").absolute(),
            against=[Path(PROBES).absolute()],
            cache=False,
        )
        return audit, engine.needs_attention(audit.for_evidence())


def test_the_demo_has_what_was_planted_in_it(of_story):
    audit, found = of_story
    assert [item.kind for item in found.items] == list(PLANTED)
    for item, (domains, before) in zip(found.items, PLANTED.values(), strict=True):
        rows = audit.rows(item.scope, columns=["registered_domain"])["registered_domain"]
        assert Counter(name.removesuffix(".example") for name in rows) == domains
        name, most = next(iter(domains.items()))
        assert (item.figure, item.before) == (sum(domains.values()), before)
        assert item.origin == ("registered_domain", f"{name}.example", most)
    assert found.items[6].sentence == f"20 of 60 items of {PROBES} are in the corpus"
    assert found.unchecked[0].sentence.endswith("went unread: 2 with no text")


def test_a_question_without_its_answer_is_not_passed_over():
    random = Random(0)
    question, answer = prose(random, 20), prose(random, 40)
    write_lines("test.jsonl", [{"question": question, "answer": answer}])
    audit = engine.audit(seal_records("v1", [question, prose(random, 30)]), against=["test.jsonl"])
    (item,) = engine.needs_attention(audit).items
    assert item.sentence == "1 document holds part of a test item, but less than half"
    assert _ids(audit, item.scope) == [id_of(question)]


def test_the_figures_are_those_of_a_scan(of_story):
    audit, found = of_story
    items, (old, new) = {item.kind: item for item in found.items}, findings_of(audit).versions
    for kind in "secrets", "wrong_license", "wrong_language":
        assert items[kind].figure == new.kinds[kind].rate.documents
        assert items[kind].before == old.kinds[kind].rate.documents
        (label,), rate = new.kinds[kind].by_label["registered_domain"].first[0]
        assert items[kind].origin[1:] == (label, rate.documents)
    assert items["leaked"].figure == new.overlap["files"][0]["verdicts"]["found"]
    assert items["leaked"].documents == new.kinds["overlap"].rate.documents
    clusters = attention.largest_clusters(audit, audit.whole)
    assert clusters.total == new.clusters
    assert [(one.label, one.documents) for one in clusters.first][:10] == [
        (example.document_id, size) for example, size in new.largest_clusters
    ]
    for kind in attention.Lister(audit).personal_data(audit.whole).first:
        (column,) = kind.scope.steps[-1].condition.columns
        assert kind.documents == new.kinds[column].rate.documents


def test_the_command_of_each_item_lists_its_documents(of_story, story, attestrum):
    for item in of_story[1].items:
        command = item.scope.command(["v4", "v5", "--against", PROBES])
        lines = attestrum(*shlex.split(command)[1:]).out.splitlines()
        assert len({json.loads(line)["document_id"] for line in lines}) == item.documents
        assert len(lines) == item.rows


@pytest.mark.parametrize("seed", range(4))
def test_test_items_are_counted_for_each_file_and_scope(seed, monkeypatch, small_pieces):
    random = Random(seed)
    small_pieces(random)
    monkeypatch.setattr(covering, "USUAL_SPANS", random.choice([1, 1000]))
    monkeypatch.setattr(covering, "STEPS_AT_ONCE", random.choice([20, 1 << 20]))
    template = prose(random, 20)
    files = {
        name: [
            f"{random.choice(['', template])} {prose(random, random.randint(14, 30))}"
            for _ in range(6)
        ]
        for name in ("a.jsonl", "b.jsonl")
    }
    for name, probes in files.items():
        write_lines(name, [{"text": probe} for probe in probes])
    every, records = [*files["a.jsonl"], *files["b.jsonl"]], []
    for number in range(20):
        held = [
            one[: random.choice([100, 999])] for one in random.sample(every, random.randrange(3))
        ]
        text = " and ".join([prose(random, 9), *held])
        records.append({"text": text, "url": f"https://site{number % 2}.example/{number}"})
    audit = engine.audit(seal_records("v1", records), against=list(files))

    for where, some in (None, records), ("registered_domain = 'site1.example'", records[1::2]):
        holders = {
            f"{name}#{number}": sorted(
                id_of(one["text"])
                for one in some
                if shares([[words(probe)]], one["text"])[0] >= 0.5
            )
            for name, probes in files.items()
            for number, probe in enumerate(probes, 1)
        }
        holders, scope = {probe: ids for probe, ids in holders.items() if ids}, audit.scope(where)
        items = [one for one in engine.needs_attention(audit, scope).items if one.kind == "leaked"]
        assert [(item.figure, _ids(audit, item.scope)) for item in items] == [
            (len(own), sorted({one for ids in own for one in ids}))
            for name in files
            if (own := [ids for probe, ids in holders.items() if probe.startswith(name)])
        ]
        listed = attention.leaked_probes(audit, scope).first
        assert {one.label: _ids(audit, one.scope) for one in listed} == holders
        sites = {id_of(one["text"]): one["url"].split("/")[2] for one in some}
        assert [(one.documents, one.origin) for one in listed] == [
            (len(ids), sites[ids[0]]) for ids in holders.values()
        ]


def _ids(audit, scope):
    return audit.rows(scope, columns=["document_id"])["document_id"].to_list()


def _excluding(name, excluded, out):
    rows = [one | {"included": one["document_id"].hex() not in excluded} for one in read(name)]
    return write(out, in_order(rows))


@pytest.mark.parametrize("seed", range(3))
def test_near_copies_of_excluded_text_are_found_while_a_store_has_it(seed):
    random = Random(seed)
    excluded = [prose(random, 300) for _ in range(5)]
    kept = [changed(random, text, random.choice([1, 2, 40])) for text in excluded * 2]
    path = _excluding(seal_records("v1", excluded + kept), set(map(id_of, excluded)), "m.parquet")
    audit = engine.audit(path)
    near = {id_of(one) for one in kept if any(similarity(one, other) >= 0.8 for other in excluded)}
    (item,) = engine.needs_attention(audit).items
    assert item.kind == "near_excluded" and _ids(audit, item.scope) == sorted(near)

    shutil.rmtree(".attestrum")
    seal_records("kept", kept)
    audit = engine.audit(path)
    found = engine.needs_attention(audit)
    assert not found.items and not _ids(audit, audit.scope("near_excluded IS NOT NULL"))
    sentence = "5 of 5 excluded documents could not be read to find near copies"
    assert sentence in [note.sentence for note in found.unchecked]


def test_a_figure_does_not_move_because_the_old_version_went_unread(planted):
    def secrets():
        found = engine.needs_attention(engine.audit("old", "new"))
        return next(item for item in found.items if item.kind == "secrets")

    assert secrets().movement == 1
    shutil.rmtree(".attestrum")
    engine.seal("new.jsonl", "again")
    assert secrets().figure == 4 and secrets().movement is None


def test_excerpts_are_masked():
    texts = [f"Write to miller@millrace.org about {prose(Random(1), 200)} {n}" for n in range(3)]
    write_lines("probes.jsonl", [{"text": texts[0]}])
    audit = engine.audit(seal_records("v1", texts), against=["probes.jsonl"])
    for details in attention.largest_clusters, attention.leaked_probes:
        (one,) = details(audit, audit.whole).first
        assert one.documents == 3 and one.excerpt.startswith("Write to [e-mail address] about")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("probe.jsonl", "Did you mean probes.jsonl?"),
        ("probes.jsonl#6", "Its file has 1 to 5."),
        ("probes.jsonl#0", "There is no probe"),
    ],
)
def test_a_probe_that_does_not_exist_is_refused(planted, attestrum, name, words):
    where = "--where", f"has_probe(content, '{name}')"
    assert words in attestrum("list", "new", *where, "--against", "probes.jsonl", code=2).err
    assert "--against" in attestrum("list", "new", *where, code=2).err


def test_a_policy_on_the_new_columns_can_be_verified(planted, attestrum):
    filters = "has_probe(content, 'probes.jsonl#1')", "near_excluded", "excluded_copies > 0"
    rules = (f'[[rule]]\nname = "{n}"\nwhere = "{one}"\nmax = 9\n' for n, one in enumerate(filters))
    Path("p.toml").write_text("".join(rules))
    options = "--policy", "p.toml", "--against", "probes.jsonl"
    attestrum("new", "--export", "out", *options)
    verified = attestrum("verify", "out", "new", "--store", ".attestrum", "--json", *options)
    assert not json.loads(verified.out).get("not_recomputed")
