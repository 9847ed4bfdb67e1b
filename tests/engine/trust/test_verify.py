import json
import shutil
from base64 import b64decode, b64encode
from hashlib import sha256
from pathlib import Path

import pytest

from attestrum_engine.signing.keyed import sign_with_key
from attestrum_engine.signing.keys import private_key
from tests.support import manifests, naive

MANIFEST, BUNDLE = Path("v1/manifest.parquet"), Path("v1/bundle.sigstore.json")


def rows_edited(edit):
    return lambda: manifests.write(MANIFEST, edit(manifests.read(MANIFEST)))


def replaced(path, old, new):
    def edit():
        data = Path(path).read_bytes()
        assert old in data
        Path(path).write_bytes(data.replace(old, new, 1))

    return edit


def lines_edited(edit):
    corpus = Path("v1.jsonl")
    return lambda: corpus.write_bytes(b"".join(edit(corpus.read_bytes().splitlines(keepends=True))))


def a_copy_edited(**fields):
    return rows_edited(
        lambda rows: [row | fields if row["occurrence_index"] == 119 else row for row in rows]
    )


def statement_edited(edit, *, sign=True, payload_type="application/vnd.in-toto+json"):
    def tamper():
        bundle = json.loads(BUNDLE.read_bytes())
        statement = json.loads(b64decode(bundle["dsseEnvelope"]["payload"]))
        edit(statement)
        payload = json.dumps(statement).encode()
        bundle["dsseEnvelope"]["payload"] = b64encode(payload).decode()
        key = private_key("ours.key", lambda: "a test password")
        BUNDLE.write_bytes(
            sign_with_key(payload, key, payload_type) if sign else json.dumps(bundle).encode()
        )

    return tamper


def damage_packs():
    for pack in Path(".attestrum").rglob("*.arrow"):
        data = pack.read_bytes()
        pack.write_bytes(data[:9000] + bytes(50) + data[9050:])


def false_root(statement):
    statement["predicate"]["merkleRoot"] = "0" * 64


relabel = rows_edited(lambda rows: [row | {"license_spdx": "MIT"} for row in rows])
FILE, SIGNED = "v1/manifest.parquet", "v1 --key ours.pub"

# What is done, what verify is given, the checks that fail, and words of their explanation.
TAMPERING = {
    "a changed row": (
        rows_edited(lambda rows: [rows[0] | {"document_id": bytes(32)}, *rows[1:]]),
        FILE,
        {"merkle.root"},
        "the rows' root is",
    ),
    "a dropped row": (rows_edited(lambda rows: rows[1:]), FILE, {"merkle.root"}, ""),
    "an added row": (
        rows_edited(lambda rows: [*manifests.in_order([manifests.row(0)]), *rows]),
        f"{FILE} --root ROOT",
        {"merkle.root", "--root"},
        "",
    ),
    "swapped rows": (
        rows_edited(lambda rows: [rows[1], rows[0], *rows[2:]]),
        FILE,
        {"order"},
        "row 2",
    ),
    "an unknown code": (a_copy_edited(modality=9), FILE, {"columns"}, "unknown code"),
    "a misnumbered copy": (a_copy_edited(occurrence_index=120), FILE, {"occurrence_index"}, ""),
    "a copy out of input order": (a_copy_edited(input_ordinal=0), FILE, {"occurrence_index"}, ""),
    "a copy of another size": (a_copy_edited(size_bytes=1), FILE, {"copies"}, "size_bytes"),
    "a copy with another sha256": (a_copy_edited(sha256=bytes(32)), FILE, {"copies"}, "sha256"),
    "other labels, by digest": (relabel, f"{FILE} --root ROOT --sha256 DIGEST", {"--sha256"}, ""),
    "other labels, by signature": (relabel, SIGNED, {"subject"}, "not the file that was signed"),
    "other labels, by corpus": (
        relabel,
        f"{FILE} --corpus v1.jsonl",
        {"corpus labels"},
        "in license_spdx, 2,020 labelled differently",
    ),
    "an edited source": (
        replaced("v1.jsonl", b"no. 1\\n", b"no. one\\n"),
        f"{FILE} --corpus v1.jsonl",
        {"corpus content"},
        "1 missing from the corpus",
    ),
    "a dropped record": (
        lines_edited(lambda lines: lines[1:]),
        f"{FILE} --corpus v1.jsonl",
        {"corpus content"},
        "1 missing from the corpus",
    ),
    "a dropped copy": (
        lines_edited(lambda lines: [*lines[:-9], *lines[-8:]]),
        f"{FILE} --corpus v1.jsonl",
        {"corpus content"},
        "(https://forum.example/consent/111)",
    ),
    "reordered records": (
        lines_edited(reversed),
        f"{FILE} --corpus v1.jsonl",
        {"corpus labels"},
        "another order",
    ),
    "a damaged pack": (damage_packs, f"{FILE} --store .attestrum", {"store"}, "damaged"),
    "a lost segment": (
        lambda: shutil.rmtree(".attestrum/segments"),
        f"{FILE} --store .attestrum",
        {"store"},
        "missing",
    ),
    "an edited figure": (
        replaced("out/report.json", b'"added":401', b'"added":40'),
        f"out {FILE} v2",
        {"report"},
        "delta.added is 40, and should be 401",
    ),
    "an edited detail": (
        replaced("out/details.json", b'"relabelled":180', b'"relabelled":0'),
        f"out {FILE} v2",
        {"report"},
        "relabelled is 0",
    ),
    "edited Markdown": (
        replaced("out/report.md", b"| 180 |", b"| 0 |"),
        f"out {FILE} v2",
        {"report"},
        "line ",
    ),
    "versions the wrong way round": (lambda: None, f"out/report.json v2 {FILE}", {"report"}, ""),
    "another subject": (lambda: None, f"{BUNDLE} --manifest v2 --key ours.pub", {"subject"}, ""),
    "another key": (
        lambda: None,
        "v1 --key theirs.pub",
        {"signature"},
        "not made by the key theirs.pub",
    ),
    "an edited statement": (statement_edited(false_root, sign=False), SIGNED, {"signature"}, ""),
    "a validly signed false root": (
        statement_edited(false_root),
        SIGNED,
        {"predicate"},
        "merkleRoot",
    ),
    "a validly signed false licence": (
        statement_edited(lambda s: s["predicate"]["licenseInventory"].pop()),
        SIGNED,
        {"predicate"},
        "licenseInventory",
    ),
    "a validly signed false count": (
        statement_edited(lambda s: s["predicate"]["manifest"].update(rowCount=1)),
        SIGNED,
        {"predicate"},
        "rowCount",
    ),
    "no predicate": (statement_edited(lambda s: s.pop("predicate")), SIGNED, {"predicate"}, ""),
    "another payload type": (
        statement_edited(lambda s: None, payload_type="text/plain"),
        SIGNED,
        {"payload type"},
        "",
    ),
    "a bundle with no envelope": (
        replaced(BUNDLE, b"dsseEnvelope", b"other"),
        SIGNED,
        {"signature"},
        "",
    ),
    "a key with no bundle": (lambda: BUNDLE.unlink(), SIGNED, {"signature"}, "no bundle"),
    "one of two unsigned": (lambda: None, "v1 v2 --key ours.pub", {"signature"}, "no bundle"),
}


@pytest.fixture
def signed(demo, keys, attestrum):
    attestrum("sign", "v1", "--key", "ours.key")
    attestrum("v1", "v2", "--export", "out", "--label", "Spring|2026", "--timestamp", "then")


@pytest.mark.parametrize("name", TAMPERING)
@pytest.mark.slow(keep=8)
def test_tampering_fails_the_check_that_should_catch_it(signed, attestrum, name, monkeypatch):
    monkeypatch.setattr("attestrum_engine.manifest.reader.BATCH_ROWS", 53)
    tamper, arguments, failing, words = TAMPERING[name]
    pins = {
        "ROOT": naive.side(manifests.read(MANIFEST))["merkle_root"],
        "DIGEST": sha256(MANIFEST.read_bytes()).hexdigest(),
    }
    tamper()
    verdict = json.loads(
        attestrum(
            "verify", "--json", *(pins.get(word, word) for word in arguments.split()), code=6
        ).out
    )
    failed = [check for check in verdict["checks"] if check["outcome"] == "failed"]
    assert {check["name"] for check in failed} == failing and words in failed[0]["detail"]
    assert (verdict["ok"], verdict["verdict"], verdict["signers"]) == (False, "failed", [])


def test_the_verdict_claims_no_more_than_was_checked(signed, attestrum):
    def verdict(*arguments):
        return attestrum("verify", *arguments).out.splitlines()[-1]

    assert verdict(MANIFEST, "--corpus", "v1.jsonl", "--store", ".attestrum").startswith(
        "Consistent"
    )
    assert verdict("out", MANIFEST, "v2").startswith("Consistent")
    assert "does not cover labels" in verdict(
        MANIFEST, "--root", Path("v1/merkle.root").read_text().upper()
    )
    assert verdict(MANIFEST, "--sha256", sha256(MANIFEST.read_bytes()).hexdigest()).startswith(
        "Authentic"
    )
    for given in "v1", MANIFEST, BUNDLE:
        assert verdict(given, "--key", "ours.pub").startswith("Signed by the key ours.pub")


def test_files_are_told_apart_by_content(signed, attestrum):
    for source, name in (MANIFEST, "a.json"), (BUNDLE, "b.parquet"), ("out/details.json", "c"):
        shutil.copy(source, name)
    attestrum("verify", "b.parquet", "a.json", "--key", "ours.pub")
    attestrum("verify", "c", "a.json", "v2")


def test_what_is_not_a_failed_check_has_another_exit_code(signed, attestrum):
    assert "--key FILE" in attestrum("verify", "v1", code=2).err
    assert "two manifests" in attestrum("verify", "out", MANIFEST, code=2).err
    attestrum("verify", MANIFEST, "--root", "abc", code=2)
    attestrum("verify", "v1", "--certificate-identity", "someone", code=2)
    attestrum("verify", "v1.jsonl", code=1)
    statement_edited(lambda statement: statement.update(predicateType="urn:other"))()
    attestrum("verify", *SIGNED.split(), code=8)
    attestrum("verify", "v1", "--key", "theirs.pub", code=6)
    BUNDLE.write_bytes(BUNDLE.read_bytes()[:-40])
    assert "cut off" in attestrum("verify", *SIGNED.split(), code=1).err


def test_a_signed_export_binds_its_reports_to_its_manifests(demo, keys, attestrum):
    attestrum("v1", "v2", "--export", "out", "--policy", "policy.toml", code=9)
    assert "--policy" in attestrum("sign", "out", "v1", "v2", "--key", "ours.key", code=2).err
    attestrum("sign", "out", "v1", "v2", "--key", "ours.key", "--policy", "policy.toml")
    check = "verify", "out", "v1", "v2", "--key", "ours.pub"
    assert "Signed by" in attestrum(*check, "--policy", "policy.toml").out
    replaced("policy.toml", b"max = 0.15", b"max = 0.16")()
    assert "limits.max" in attestrum(*check, "--policy", "policy.toml", code=6).out
    rows_edited(lambda rows: [row | {"source_url": "elsewhere"} for row in rows])()
    assert "manifests[0].digestSet" in attestrum(*check, code=6).out
    Path("out/policy.md").unlink()
    assert "policy.md was signed, and is not there" in attestrum(*check, code=6).out
