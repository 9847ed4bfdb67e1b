"""Verdicts against a naive twin, near copies, and the files that a look-up writes."""

import csv
import json
import shutil
from contextlib import chdir
from pathlib import Path
from random import Random

import pytest
from blake3 import blake3

import attestrum_engine as engine
from tests.support import manifests, naive
from tests.support.corpora import put
from tests.support.takedown import VERDICTS, look_up_a_takedown, text

HOSTS = ["a.example", "blog.a.example", "nota.example", "b.example", "xn--bcher-kva.example"]
PATHS = ["/p", "/P", "/p/q", "/p?x=1", "/p?x=2", "/é,1"]


def spelt(random, host, path):
    """The twin knows which page a URL was made from, so it needs no normalising of its own."""
    path, _, query = path.partition("?")
    host = random.choice([host, host.upper(), host.replace("xn--bcher-kva", "bücher")])
    path = random.choice([path, path.replace("é", "%c3%A9").replace("p", "%70")])
    query = "&".join(filter(None, [random.choice(["", "", "utm_source=a"]), query]))
    parts = [
        random.choice(["https://", "http://", "HTTPS://", ""]),
        random.choice(["", "www."]) + host + random.choice(["", "", ":443"]),
        path + random.choice(["", "/"]),
        f"?{query}" if query else "",
        random.choice(["", "", "#top"]),
    ]
    return "".join(parts)


def random_version(random, ids):
    rows = []
    for _ in range(random.choice([0, 5, 25, 25])):
        page = random.choice(HOSTS), random.choice(PATHS)
        has_url = random.random() < 0.8
        row = manifests.row(
            random.choice(ids),
            source_url=spelt(random, *page) if has_url else random.choice([None, "x.zip/a.txt"]),
            registered_domain=random.choice([None, None, "a.example", "c.example"]),
            included=random.random() < 0.4,
        )
        rows.append(row | {"page": page if has_url else None})
    return manifests.in_order(rows)


def random_entry(random, ids):
    """Its text, and its test of a row."""
    kind = random.choice(["url", "url", "url", "domain", "id"])
    if kind == "url":
        page = random.choice(HOSTS), random.choice(PATHS)
        return spelt(random, *page), lambda row: row["page"] == page
    if kind == "id":
        column = random.choice(["document_id", "sha256"])
        digest = manifests.row(random.choice(ids))[column]
        return digest.hex(), lambda row: row[column] == digest
    domain = random.choice([*HOSTS, "c.example"])

    def is_within(row):
        names = row["page"] and row["page"][0], row["registered_domain"]
        return any(f".{name}".endswith(f".{domain}") for name in names if name)

    return domain, is_within


def naive_answer(matches, versions):
    found = [list(filter(matches, rows)) for rows in versions]
    held = {row["document_id"] for rows in found for row in rows}
    seen = [number for number, rows in enumerate(found) if rows]
    verdicts = {
        "included": [row for row in found[-1] if row["included"]],
        "elsewhere": [
            row for row in versions[-1] if row["included"] and row["document_id"] in held
        ],
        "excluded": found[-1],
        "removed": found[seen[-1]] if seen else [],
        "absent": [None],
    }
    verdict, example = next((name, rows[0]) for name, rows in verdicts.items() if rows)
    return {
        "verdict": verdict,
        "rows": len(found[-1]),
        "first_seen": f"v{seen[0]}" if seen else None,
        "last_seen": f"v{seen[-1]}" if seen else None,
        "document_id": example and example["document_id"].hex(),
        "source_url": example and example["source_url"],
    }


@pytest.mark.parametrize("seed", range(12))
def test_answers_are_those_of_a_naive_twin(seed, monkeypatch):
    random = Random(seed)
    for name in "sightings.BATCH_ROWS", "elsewhere.BATCH_ROWS", "elsewhere.STEP":
        monkeypatch.setattr(f"attestrum_engine.claims.lookup.{name}", random.choice([2, 7, 100]))
    monkeypatch.setattr("attestrum_engine.lists.text.PIECE", 700)
    ids = [
        bytes([random.choice([0, 255])] * 30 + [number // 3, number % 3]) for number in range(20)
    ]
    versions = [random_version(random, ids) for _ in range(random.randint(1, 3))]
    names = [f"v{number}" for number in range(len(versions))]
    for name, rows in zip(names, versions, strict=True):
        manifests.write_folder(name, rows)
    entries = [random_entry(random, ids) for _ in range(60)]
    put("list.txt", "\n".join(text for text, _ in entries).encode())

    result = engine.lookup("list.txt", *names)

    expected = [{"query": text} | naive_answer(matches, versions) for text, matches in entries]
    assert result.answers.select(*expected[0]).to_dicts() == expected
    assert [(one.root, one.without_url) for one in result.versions] == [
        (naive.root([row["document_id"] for row in rows]), sum(not row["page"] for row in rows))
        for rows in versions
    ]


@pytest.fixture(scope="module")
def sealed_takedown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takedown")
    with chdir(folder):
        look_up_a_takedown()
    return folder


@pytest.fixture
def takedown(sealed_takedown):
    shutil.copytree(sealed_takedown, Path.cwd(), dirs_exist_ok=True)


def test_a_takedown_that_only_looks_complete(takedown, attestrum):
    run = attestrum("lookup", "list.txt", "v1", "v2")
    answers = [json.loads(line) for line in run.out.splitlines()]
    assert {one["query"]: one["verdict"] for one in answers} == VERDICTS
    assert [one["source_url"] for one in answers[1:3]] == [
        f"https://mirror.example/{n}" for n in (1, 2)
    ]
    assert answers[1]["note"].startswith("the same bytes")
    assert answers[2]["note"].startswith("a near copy")
    assert answers[5]["note"] == "rows with no URL to match: 1 of 6 in v2"
    assert "not checked" not in run.out + run.err


def test_without_a_store_it_says_that_near_copies_were_not_checked(takedown, attestrum):
    shutil.rmtree(".attestrum")
    run = attestrum("lookup", "list.txt", "v1", "v2")
    answers = [json.loads(line) for line in run.out.splitlines()]
    assert [one["verdict"] for one in answers[1:3]] == ["elsewhere", "removed"]
    assert "near copies were not checked" in answers[2]["note"]
    assert "not checked for 3 of 3 excluded or removed documents: 3 in no store" in run.err


def test_the_csv_is_safe_in_a_spreadsheet(takedown):
    with open("out/lookup.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["verdict"] for row in rows] == list(VERDICTS.values())
    assert [row["query"] for row in rows[-2:]] == [f"'{query}" for query in list(VERDICTS)[-2:]]
    assert rows[-2]["file_id"] == blake3(text("edited").encode()).hexdigest()


def test_an_output_never_replaces_the_list_or_a_strangers_file(takedown, attestrum):
    attestrum("lookup", "list.txt", "v1", "v2", "--out", "out")
    put("mine/lookup.csv", b"a.example\n")
    assert (
        "one of the inputs"
        in attestrum("lookup", "mine/lookup.csv", "v2", "--out", "mine", code=2).err
    )
    assert "did not write" in attestrum("lookup", "list.txt", "v2", "--out", "mine", code=2).err
    assert [path.read_bytes() for path in Path("mine").iterdir()] == [b"a.example\n"]


def outcomes(attestrum, *arguments, code=0):
    verdict = json.loads(attestrum("verify", *arguments, "--json", code=code).out)
    return {one["outcome"] for one in verdict["checks"] if one["name"] == "report"}


def test_it_is_signed_and_verified_without_the_list(takedown, attestrum):
    Path("list.txt").unlink()
    Path("-edited.txt").unlink()
    assert outcomes(attestrum, "out", "v1", "v2") == {"passed"}
    assert outcomes(attestrum, "out/lookup.csv", "v1", "v2") == {"passed"}
    assert outcomes(attestrum, "out", "v2", "v1", code=6) == {"failed"}
    assert "2 versions" in attestrum("verify", "out", "v2", code=2).err
    attestrum("keygen", "--out", "release")
    attestrum("sign", "out", "v1", "v2", "--key", "release.key")
    assert outcomes(attestrum, "out", "v1", "v2", "--key", "release.pub") == {"passed"}


def test_another_store_leaves_it_open(takedown, attestrum):
    Path(".attestrum").rename("away")
    assert outcomes(attestrum, "out", "v1", "v2") == {"not run"}
    attestrum("lookup", "list.txt", "v1", "v2", "--out", "bare")
    assert outcomes(attestrum, "bare", "v1", "v2") == {"passed"}
    assert outcomes(attestrum, "bare", "v1", "v2", "--store", "away") == {"not run"}


def forge(old, new, name="lookup.csv"):
    """As someone would who also mends the digest and the counts."""
    path, report = Path("out", name), Path("out/lookup.json")
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    if path != report:
        stated, rows = json.loads(report.read_text()), path.read_text()
        stated["csv_blake3"] = blake3(path.read_bytes()).hexdigest()
        stated["verdicts"] = {one: rows.count(f'","{one}",') for one in stated["verdicts"]}
        report.write_text(json.dumps(stated, sort_keys=True, separators=(",", ":")) + "\n")


FORGERIES = [
    ('kept","included"', 'kept","absent"'),
    ('kept","included"', 'kept","unreadable"'),
    ('mirrored","elsewhere"', 'mirrored","removed"'),
    ('quoted","removed"', 'quoted","absent"'),
    ('"included",1', '"included",2'),
    ('1,"v1"', '1,"v2"'),
    ("/never", "/kept"),
    ("mirror.example/1", "mirror.example/9"),
    (',"file_id"', ""),
    ('"rows_without_url":1', '"rows_without_url":0', "lookup.json"),
    ('"included":1', '"included":0', "lookup.json"),
    ('"label":"v1"', '"label":1', "lookup.json"),
    ('"csv_blake3":"', '"csv_blake3":"0', "lookup.json"),
]


@pytest.mark.parametrize("has_store", [True, False])
@pytest.mark.parametrize("forgery", FORGERIES, ids=str)
@pytest.mark.slow(keep=8)
def test_tampering_fails_whatever_is_stored(takedown, attestrum, forgery, has_store):
    forge(*forgery)
    if not has_store:
        shutil.rmtree(".attestrum")
    assert "failed" in outcomes(attestrum, "out", "v1", "v2", code=6)


def test_a_hidden_near_copy_fails(takedown, attestrum):
    forge('edited","elsewhere"', 'edited","removed"')
    assert "failed" in outcomes(attestrum, "out", "v1", "v2", code=6)


def test_a_purged_document_is_said_to_be_unchecked(takedown, attestrum):
    attestrum("purge", "v1", "--where", "source_url LIKE '%edited'", "--yes")
    run = attestrum("lookup", "list.txt", "v1", "v2")
    answer = json.loads(run.out.splitlines()[2])
    assert answer["verdict"] == "removed"
    assert "near copies were not checked" in answer["note"]
    assert "1 purged" in run.err
    assert outcomes(attestrum, "out", "v1", "v2") == {"not run"}
