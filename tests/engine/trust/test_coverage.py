"""With a signer named, each file is signed or follows from signed ones, and the rest is said."""

import json
import os
import shutil
from pathlib import Path
from random import Random

import pytest

import attestrum_engine as engine
from attestrum_engine.reports.disclosure.declarations import Declarations, is_yes_or_no
from tests.support import corpora, manifests
from tests.support.manifests import row

KEY = "--key", "ours.pub"
POLICY = """
[[rule]]
name = "Everything is licensed"
where = "license_spdx IS NULL"
max = 0

[[rule]]
name = "It is small"
max = 10
"""


@pytest.fixture(autouse=True)
def versions(keys, monkeypatch, unlocked_keys):
    crawled = {"source_type": 0, "registered_domain": "a.example", "license_spdx": "MIT"}
    manifests.write_folder("v1", manifests.in_order([row(1, **crawled), row(2)]))
    manifests.write_folder("v2", manifests.in_order([row(1, **crawled), row(3), row(4)]))
    Path("policy.toml").write_text(POLICY)
    for version in "v1", "v2":
        engine.sign([version], engine.WithKey("ours.key", str))


@pytest.fixture
def sign(attestrum):
    return lambda *given, key="ours", code=0: attestrum(
        "sign", *given, "--key", f"{key}.key", code=code
    )


@pytest.fixture
def verdict(attestrum):
    return lambda *given, code=0: json.loads(attestrum("verify", "--json", *given, code=code).out)


def failed(verdict):
    return {
        (Path(check["file"]).name, check["name"])
        for check in verdict["checks"]
        if check["outcome"] == "failed"
    }


def unsigned(*names):
    return {(name, "signature") for name in names}


def edit(path, old, new):
    data = Path(path).read_bytes()
    assert old.encode() in data
    Path(path).write_bytes(data.replace(old.encode(), new.encode()))


@pytest.mark.parametrize(
    ("export", "uncovered"),
    [
        ("v1 v2", []),
        ("v2", []),
        ("v1 v2 --label Approved", ["details.json", "report.md"]),
        ("v1 v2 --timestamp 2020", ["report.json", "report.md"]),
        ("v2 --label Approved", ["report.json", "report.md"]),
        ("v1 v2 --policy policy.toml", ["policy.json", "policy.md"]),
    ],
)
def test_an_export_with_no_bundle_passes_only_if_the_manifests_give_all_of_it(
    attestrum, verdict, export, uncovered
):
    attestrum(*export.split(), "--export", "out", code=9 if "--policy" in export else 0)
    versions = [word for word in export.split() if word in ("v1", "v2")]
    found = verdict("out", *versions, *KEY, code=6 if uncovered else 0)
    assert failed(found) == unsigned(*uncovered)
    assert found["verdict"] == ("failed" if uncovered else "signed")


def test_a_policy_report_edited_to_pass(attestrum, sign, verdict):
    attestrum("v1", "v2", "--export", "out", "--policy", "policy.toml", code=9)
    sign("out", "v1", "v2", "--policy", "policy.toml")
    edit("out/policy.json", '"passed":false', '"passed":true')
    given = "out", "v1", "v2", *KEY
    assert failed(verdict(*given, code=6)) == {("bundle.sigstore.json", "subject")}
    Path("out/bundle.sigstore.json").unlink()
    assert failed(verdict(*given, code=6)) == unsigned("policy.json", "policy.md")
    assert ("policy.json", "report") in failed(verdict(*given, "--policy", "policy.toml", code=6))


def test_a_policy_stands_in_for_a_bundle_only_if_it_is_the_verifiers_own(attestrum, sign, verdict):
    attestrum("v1", "v2", "--export", "out", "--policy", "policy.toml", code=9)
    given = "out", "v1", "v2", *KEY, "--policy"
    assert verdict(*given, "policy.toml")["policy"]["basis"] == "recomputed"
    shutil.copy("policy.toml", "out")
    assert failed(verdict(*given, "out/policy.toml", code=6)) == unsigned(
        "policy.json", "policy.md"
    )
    sign("out/policy.toml", "v1", "v2")
    assert verdict(*given, "out/policy.toml")["not_covered"] == []


def test_a_bundle_that_covers_only_some_files(attestrum, sign, verdict):
    attestrum("v1", "v2", "--export", "out", "--label", "Spring", "--timestamp", "then")
    sign("out/report.json", "v1", "v2")
    assert failed(verdict("out", "v1", "v2", *KEY, code=6)) == unsigned("details.json", "report.md")
    sign("out/report.json", "out/details.json", "v1", "v2", "--force")
    assert verdict("out", "v1", "v2", *KEY)["verdict"] == "signed"
    assert verdict("out/report.md", "v1", "v2", *KEY)["verdict"] == "signed"
    edit("out/report.md", "Spring", "Autumn")
    assert ("report.md", "report") in failed(verdict("out", "v1", "v2", *KEY, code=6))


def test_markdown_takes_no_label_from_an_unsigned_neighbour(attestrum, verdict):
    attestrum("v1", "v2", "--export", "out", "--label", "Approved")
    assert failed(verdict("out/report.md", "v1", "v2", *KEY, code=6)) == unsigned("report.md")


def test_another_signers_bundle_covers_nothing(attestrum, sign, verdict):
    attestrum("v1", "v2", "--export", "out", "--label", "Approved")
    sign("out", "v1", "v2", key="theirs")
    for given in "out", "out/details.json":
        assert failed(verdict(given, "v1", "v2", *KEY, code=6)) == unsigned("bundle.sigstore.json")


def test_a_report_of_an_unsigned_manifest_is_not_signed(attestrum, verdict):
    attestrum("v1", "v2", "--export", "out")
    Path("v2/bundle.sigstore.json").unlink()
    assert failed(verdict("out", "v1", "v2", *KEY, code=6)) == unsigned("manifest.parquet")


def test_a_sealed_folders_bundle_covers_only_its_manifest(attestrum, verdict):
    attestrum("compose", "--manifest", "v2", "--out", "v2", "--label", "Approved")
    assert failed(verdict("v2", *KEY, code=6)) == unsigned("report.json", "report.md")
    shutil.copy("v2/merkle.root", "v1")
    assert failed(verdict("v1", *KEY, code=6)) == {("manifest.parquet", "merkle.root")}


def test_each_bundle_finds_its_own_manifest(verdict):
    found = verdict("v1/bundle.sigstore.json", "v2/bundle.sigstore.json", *KEY)
    examined = [check["file"] for check in found["checks"] if check["name"] == "schema"]
    assert examined == ["v1/manifest.parquet", "v2/manifest.parquet"]
    assert verdict(*sorted(Path("v1").iterdir()), *KEY)["verdict"] == "signed"


def test_the_verdict_says_how_many_rules_are_broken(attestrum, sign, verdict):
    attestrum("v1", "v2", "--export", "out", "--policy", "policy.toml", code=9)
    bare = "v1/manifest.parquet", "v2/manifest.parquet"
    broken = {"rules": 2, "broken": 1, "broken_rules": ["Everything is licensed"]}
    assert verdict("out", *bare)["policy"] == broken | {"basis": "unchecked"}
    assert "NOT checked" in attestrum("verify", "out", *bare).out.splitlines()[-1]
    assert verdict("out/policy.md", *bare)["policy"]["broken"] == 1
    assert failed(verdict("out/policy.json", *bare[::-1], code=6)) == {("policy.json", "report")}

    assert "1 of 2 rules broken" in sign("out", "v1", "v2", "--policy", "policy.toml").err
    given = "out", "v1", "v2", *KEY
    assert verdict(*given)["policy"] == broken | {"basis": "signed"}
    assert verdict(*given, "--policy", "policy.toml")["policy"] == broken | {"basis": "recomputed"}
    assert "1 of 2 rules broken" in attestrum("verify", *given).out.splitlines()[-1]
    result = engine.verify(given[:3], engine.Expected(signer=engine.Signer("ours.pub")))
    assert (result.state, result.exit_code, result.policy.broken) == ("signed", 0, 1)
    assert verdict("v1", *KEY)["policy"] is None


def test_other_files_are_named_as_not_covered(attestrum, sign, verdict):
    assert verdict("v1", *KEY)["not_covered"] == []
    others = [".hidden", "README.md", "domains.csv", "sub/.deep/manifest.parquet", "z\x1b[2J"]
    for name in others:
        corpora.put(f"v1/{name}", "someone else's")
    for number in range(21):
        corpora.put(f"v1/store/{number}")
    Path("v1/empty").mkdir()
    Path("v1/loop").symlink_to(".")
    os.mkfifo("v1/pipe")
    names = [*others[:-1], "z\\x1b[2J", "store/", "empty/", "loop", "pipe"]
    assert verdict("v1", *KEY)["not_covered"] == sorted(f"v1/{name}" for name in names)
    text = attestrum("verify", "v1", *KEY).out
    assert all(f"v1/{name}" in text for name in names) and "Not covered" in text.splitlines()[-1]
    assert "Not covered: v1/.hidden" in sign("v1", "--force").err


def test_a_folder_inside_another_is_not_named_once_it_is_given(attestrum, verdict):
    attestrum("v2", "--export", "out")
    shutil.move("v2", "out")
    assert len(verdict("out", "out/v2/manifest.parquet", *KEY)["not_covered"]) == 0
    corpora.put("out/merkle.root", "0" * 64)
    assert verdict("out", "out/v2", *KEY)["not_covered"] == ["out/merkle.root"]


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl", "rows.parquet"])
def test_saved_rows_are_signed_and_verified(attestrum, sign, verdict, name):
    attestrum("list", "v1", "v2", "--change", "added", "--out", name)
    given = name, "v1", "v2"
    assert failed(verdict(*given, *KEY, code=6)) == unsigned(name)
    assert "name a signer" in attestrum("verify", name, "v2/manifest.parquet", code=1).err
    assert f"{name}.sigstore.json" in sign(*given).out
    assert verdict(*given, *KEY)["verdict"] == "signed"
    assert verdict(f"{name}.sigstore.json", "v1", "v2", *KEY)["verdict"] == "signed"
    assert "Give that too" in attestrum("verify", name, *KEY, code=2).err
    attestrum("list", "v1", "v2", "--change", "removed", "--out", name)
    assert failed(verdict(*given, *KEY, code=6)) == {(f"{name}.sigstore.json", "subject")}


def test_signing_a_folder_covers_all_that_we_wrote_there(attestrum, sign, verdict):
    attestrum("v1", "v2", "--export", "out", "--label", "Spring")
    attestrum("disclose", "v2", "--template", "eu", "--out", "out")
    for name, where in ("a.csv", "included"), ("b.csv", "NOT included"), ("c.parquet", "included"):
        attestrum("list", "v2", "--where", where, "--out", f"out/{name}")
    ours = sorted(Path("out").iterdir())
    corpora.put("out/notes.txt", "mine")
    assert "Not covered: out/notes.txt." in sign("out", "v1", "v2").err
    assert verdict("out", "v1", "v2", *KEY)["not_covered"] == ["out/notes.txt"]
    for path in ours:
        data = path.read_bytes()
        path.write_bytes(data + b" ")
        assert path.name in attestrum("verify", "out", "v1", "v2", *KEY, code=6).out
        path.write_bytes(data)
    for source, target in ("a", "x"), ("b", "a"), ("x", "b"):
        Path(f"out/{source}.csv").rename(f"out/{target}.csv")
    verdict("out", "out/a.csv", "out/b.csv", "v1", "v2", *KEY, code=6)


@pytest.mark.parametrize("template", ["eu", "ab2013"])
@pytest.mark.slow(keep=1)
def test_a_disclosure_is_made_again_from_its_manifest(attestrum, verdict, template):
    attestrum("disclose", "v2", "--template", template, "--out", "form")
    assert verdict("form", "v2", *KEY)["not_covered"] == [f"form/{template}-declarations.toml"]
    forms = [path for path in Path("form").iterdir() if path.suffix != ".toml"]
    for path in forms:
        assert verdict(path, "v2", *KEY)["verdict"] == "signed"
        data = path.read_bytes()
        path.write_bytes(data.replace(b"10", b"11", 1) if b"10" in data else data + b"\n")
        assert failed(verdict("form", "v2/manifest.parquet", code=6)) == {(path.name, "report")}
        path.write_bytes(data)
    assert (f"{template}.md", "report") in failed(verdict("form", "v1", *KEY, code=6))
    attestrum("verify", "form", code=2)


def test_declared_answers_need_a_signature(attestrum, sign, verdict):
    Path("answers.toml").write_text('provider = "Example AI"')
    attestrum("disclose", "v2", "--template", "eu", "--out", "f", "--declarations", "answers.toml")
    assert failed(verdict("f", "v2", *KEY, code=6)) == unsigned("eu.json", "eu.md", "eu.html")
    sign("f", "v2")
    assert verdict("f", "v1", "v2", *KEY)["verdict"] == "signed"
    for name in "eu.json", "eu.md", "eu.html":
        edit(f"f/{name}", "Example AI", "Another AI")
    assert failed(verdict("f", "v2", *KEY, code=6)) == {("bundle.sigstore.json", "subject")}


@pytest.mark.parametrize("seed", range(12))
def test_any_declarations_are_read_back_from_the_form(verdict, seed):
    random = Random(seed)
    manifests.write_folder(
        "v3",
        manifests.in_order(
            [row(n, source_type=random.choice([0, 1, 2])) for n in range(3)] + [row(9)]
        ),
    )
    lines = []
    for key in random.sample(Declarations.__struct_fields__, 25):
        if is_yes_or_no(key):
            is_there = key in (
                "public_datasets",
                "private_datasets",
                "own_crawls",
                "otherwise_obtained",
            )
            lines.append(f"{key} = {json.dumps(is_there or random.random() < 0.5)}")
        elif key not in ("audio_size", "video_size"):
            text = random.choice([*manifests.HOSTILE, "Yes.", "No."])
            lines.append(f"{key} = {json.dumps(text)}")
    Path("answers.toml").write_text("\n".join(lines))
    for template in "eu", "ab2013":
        engine.disclose("v3", template, "form", "answers.toml")
    outcomes = [
        one["outcome"] for one in verdict("form", "v3")["checks"] if one["name"] == "report"
    ]
    assert outcomes == ["passed"] * 7


def test_a_remote_folder_says_that_it_was_not_listed(attestrum, sign, verdict, web):
    attestrum("disclose", "v2", "--template", "eu", "--out", "form")
    sign("form", "v2")
    found = verdict(f"{web.url}/form", "v2", *KEY)
    assert found["verdict"] == "signed" and "not listed" in found["not_covered"][0]
