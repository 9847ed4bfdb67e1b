"""What findings say, against what was planted and against naive counts."""

import json
import re
import shutil
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path
from random import Random

import polars as pl
import pytest
from blake3 import blake3

import attestrum_engine as engine
from attestrum_engine.query.findings.label_counts import LabelCounts
from tests.support import manifests, texts, tree
from tests.support.planted import VALUES, record, text, versions


def findings(folder="out"):
    return json.loads(Path(folder, "findings.json").read_bytes())


def kinds(corpus):
    return {kind["kind"]: kind for kind in corpus["kinds"]}


def with_near_copy(records):
    distinct = {one["text"]: texts.runs(one["text"]) for one in records}
    return {
        member
        for (a, ours), (b, theirs) in combinations(distinct.items(), 2)
        if ours and 5 * len(ours & theirs) >= 4 * len(ours | theirs)
        for member in (a, b)
    }


def test_the_findings_are_those_that_were_planted(planted, attestrum):
    run = attestrum("scan", "old", "new", "--out", "out", "--against", "probes.jsonl")
    report, (*both, _) = findings(), versions()
    assert sorted(tree("out")) == ["findings.json", "findings.md"]
    near_shares = []
    for corpus, records in zip(report["corpora"], both, strict=True):
        found, read = kinds(corpus), {one["text"] for one in records}
        for kind, value in VALUES.items():
            holding = {one for one in read if value in one}
            assert (found[kind]["documents"], found[kind]["out_of"]) == (len(holding), len(read))
            assert found[kind]["bytes"] == sum(len(one.encode()) for one in holding)
            assert found[kind]["share"] == pytest.approx(len(holding) / len(read), abs=1e-6)
            least = sorted(map(texts.id_of, holding))[:5]
            assert [one["document_id"] for one in found[kind]["examples"]] == least
            by_dataset = Counter(
                one["source_dataset_id"] for one in records if one["text"] in holding
            )
            first = found[kind]["by"]["source_dataset_id"]["first"]
            assert {one["label"]: one["documents"] for one in first} == by_dataset
        near = with_near_copy(records)
        near_shares.append(len(near) / len(read))
        assert found["near_copies"]["documents"] == len(near)
        assert found["redundant"]["documents"] == len(near) - corpus["clusters"]
        pairs = {
            name: [(one["label"], one["found"], one["documents"]) for one in split["first"]]
            for name, split in corpus["contradictions"].items()
        }
        assert pairs == {
            "wrong_language": [("en", "de", 1)],
            "wrong_license": [("MIT", "GPL-3.0-only", 1)],
        }
        assert found["wrong_license"]["out_of"] == 2
        verdicts = {"found": 2, "partial": 1, "absent": 1, "too short": 1}
        assert corpus["overlap"]["files"][0]["verdicts"] == verdicts
        logo = blake3(Path("logo.png").read_bytes()).digest()
        for analysis in corpus["analyses"]:
            assert analysis["coverage"]["unread"] == {"no_text": {"documents": 1, "bytes": 48}}
            assert analysis["coverage"]["unread_digest"] == blake3(logo).hexdigest()
    sizes = [[one["documents"] for one in each["largest_clusters"]] for each in report["corpora"]]
    assert sizes == [[4, 3], [3]]

    changes = report["changes"]
    delta = near_shares[1] - near_shares[0]
    assert changes["near_duplicate_delta"] == pytest.approx(delta, abs=1e-6) and delta < 0
    edited = dict.fromkeys(("formatting", "punctuation", "shortened", "extended"), 1)
    for side, unpaired in ("removed", 5), ("added", 1):
        counts = {one["edit"]: one["documents"] for one in changes["edits"][side]["kinds"]}
        assert +Counter(counts) == edited | {"none": unpaired}

    written = run.out + "".join(data.decode() for data in tree("out").values())
    for value in "miller", "7323", "93.184", "4539", "DE44", "AKIA", str(Path.cwd()):
        assert value not in written


def test_each_kinds_filter_lists_its_documents(planted):
    scanned = engine.scan("old", "out", against="probes.jsonl")
    audit = engine.audit("old", against=["probes.jsonl"])
    for found in scanned.findings.versions[0].kinds.values():
        rows = audit.rows(audit.scope(found.kind.where), columns=["document_id"])
        assert rows["document_id"].n_unique() == found.rate.documents > 0


def test_with_no_store_nothing_looks_clean(planted, attestrum):
    shutil.rmtree(".attestrum")
    run = attestrum("scan", "old", "new", "--out", "out", "--against", "probes.jsonl")
    report, page = findings(), Path("out/findings.md").read_text("utf-8")
    assert "No text was read" in run.out and "in no store" in run.out
    assert {kind["share"] for one in report["corpora"] for kind in one["kinds"]} == {None}
    assert set(report["changes"]["share_moved"].values()) == {None}
    assert report["changes"]["edits"]["removed"]["undecided"] == 9
    assert report["corpora"][1]["overlap"] is None
    assert (
        "| hold a secret | documents read | unknown |" in page
        and "%" not in page.partition("## Methods")[0]
    )


def test_an_empty_corpus_and_one_with_only_excluded_rows(attestrum):
    manifests.write_folder("empty", [])
    texts.seal_records("excluded", [{"text": VALUES["emails"], "included": False}])
    attestrum("scan", "empty", "excluded", "--out", "out")
    coverages = [one["analyses"][0]["coverage"] for one in findings()["corpora"]]
    assert [list(one["unread"]) for one in coverages] == [[], ["excluded"]]
    attestrum("verify", "out", "empty", "excluded")


def test_labels_are_bounded_masked_and_stay_text(attestrum):
    random, hostile = Random(1), "<b>|[x](https://x.example)\n# y"
    records = [
        record(
            n,
            f"{text(random, 'en', 9)} {VALUES['emails']}",
            url=f"https://d{n}.example/by/miller@millrace.org",
        )
        for n in range(30)
    ]
    texts.seal_records("v1", records)
    rows = manifests.read("v1/manifest.parquet")
    labels = hostile, "https://me:hunter2@host.example/set", "/home/me/private/set", "x " * 5000
    for row, label in zip(rows, labels, strict=False):
        row |= {"source_dataset_id": label, "source_url": "/home/me/private/file.txt"}
    manifests.write_folder("older", rows)
    attestrum("scan", "older", "--out", "out")
    by_domain = kinds(findings()["corpora"][0])["emails"]["by"]["registered_domain"]
    assert len(by_domain["first"]) == 20
    assert by_domain["rest"] == {"labels": 10, "documents": 10, "out_of": 10, "share": 1}
    written = "".join(data.decode() for data in tree("out").values())
    assert not re.search("hunter2|miller|/home/me|(x ){500}", written)
    page = Path("out/findings.md").read_text("utf-8")
    assert "| domain | *25 others* | 25 | 25 | 100.00% |" in page
    assert "&lt;b&gt;\\|\\[x\\]" in page and "\n# y" not in page


@pytest.mark.parametrize("seed", range(12))
def test_label_counts_agree_with_naive_ones(seed, monkeypatch):
    random = Random(seed)
    module = "attestrum_engine.query.counts.sums"
    monkeypatch.setattr(f"{module}.HELD_ROWS", random.choice([1, 4, 1000]))
    monkeypatch.setattr(f"{module}.PARTITIONS", 3)
    rows = [
        (document, copies, random.choice([None, *"abcdefgh"]), random.random() < 0.4, True)
        for document in range(random.randrange(40))
        for copies in [random.choice([1, 1, 2, 9])]
        for _ in range(copies)
    ]
    schema = {"document": int, "copies": int, "label": str, "found": bool, "read": bool}
    frame, counts = (
        pl.DataFrame(rows, schema, orient="row"),
        LabelCounts(["label"], ["found", "read"]),
    )
    size = random.choice([3, 7, 100])
    for start in range(0, len(rows) + 1, size):
        counts.add(frame.slice(start, size))

    found, read = defaultdict(set), defaultdict(set)
    for document, _, label, is_found, _ in rows:
        read[label].add(document)
        found[label].update([document] if is_found else [])
    order = sorted(found, key=lambda label: (-len(found[label]), label is None, label))
    first = [label for label in order if found[label]][:3]
    rest = [label for label in order if label not in first]
    assert counts.ranked(["found"], 3)["found"] == (
        [{"label": one, "found": len(found[one]), "read": len(read[one])} for one in first],
        len(rest),
        {
            "found": sum(len(found[one]) for one in rest),
            "read": sum(len(read[one]) for one in rest),
        },
    )
