"""What was not read, erased or computed again is said, and never passes for an answer."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from blake3 import blake3

import attestrum_engine as engine
from attestrum_engine.store import packs
from tests.support import purging
from tests.support.corpora import put, save

HERE, NOWHERE = "https://a.example/kept/0", "https://b.example/none"


@pytest.fixture
def answers(attestrum):
    purging.seal([], [purging.text(0), purging.text(1)])

    def look(text, name="list.csv"):
        put(name, text.encode())
        lines = attestrum("lookup", name, "v1", "--out", "out").out.splitlines()
        return [(one["query"], one["verdict"]) for one in map(json.loads, lines)]

    return look


@pytest.mark.parametrize("header", ["Title,URL,Mirror\n", ""])
@pytest.mark.parametrize("above", [1, 600])
def test_a_second_column_of_urls_is_answered(answers, header, above):
    rows = "".join(f"Work {number},{NOWHERE}/{number},\n" for number in range(above))
    found = answers(f"{header}{rows}Ours,{NOWHERE},{HERE}\nTwice,{HERE},{HERE}\n")
    assert found[above:] == [(NOWHERE, "absent"), (HERE, "included"), (HERE, "included")]


def test_a_site_beside_a_page_is_counted_in_the_report(answers, attestrum):
    assert answers(f"URL,Owner\n{NOWHERE},a.example\n") == [(NOWHERE, "absent")]
    report = json.loads(Path("out/lookup.json").read_text())
    assert report["domains_left_out"] == 1
    assert "not looked up: 1 domain" in report["notes"][0]
    attestrum("verify", "out", "v1")


def test_a_url_from_a_sentence_is_never_absent(answers):
    queries = [*(HERE + end for end in ".)]:!"), "https://a.example/x/../kept/0"]
    whole = [f"{NOWHERE}_(book)", "https://b.example."]
    verdicts = [verdict for _, verdict in answers("\n".join(queries + whole), "list.txt")]
    assert verdicts == ["unreadable"] * len(queries) + ["absent"] * len(whole)


@pytest.mark.parametrize("command", ["history v1", "search v1 a", "purge v1 --yes", "list v1"])
def test_each_filter_says_what_it_could_not_read_of_a_list(answers, attestrum, command):
    put("list.txt", f"{HERE}\nThe Old Mill\n".encode())
    run = attestrum(*command.split(), "--where", "in_list('list.txt')")
    assert "list.txt: 2 entries, 1 perhaps unreadable" in run.out + run.err


def test_a_purge_that_could_not_search_a_pack_fails(attestrum, monkeypatch):
    monkeypatch.setattr(packs, "BATCH_BYTES", 100)
    bad, good = [purging.text("bad")], [purging.text("good")]
    purging.seal(bad, good)
    (segment,) = Path(purging.STORE, "segments").iterdir()
    pack = segment / "0.arrow"
    pack.write_bytes(pack.read_bytes().replace(b"\x28\xb5\x2f\xfd", b"????"))
    (segment / "ids").unlink()
    command = "purge", "v1", "--where", purging.GONE, "--yes"
    run = attestrum(*command, code=1)
    assert "0.arrow" in run.out and "not complete" in run.err
    pack.unlink()
    purging.seal(bad, good)
    attestrum(*command)
    assert purging.shown(good[0]) == good[0] and not purging.holders(bad)


@pytest.mark.parametrize("data", [b"", b"Not found"])
@pytest.mark.parametrize("name", ["proof.json", "proof.txt"])
def test_a_ruined_proof_is_not_called_a_bad_manifest(attestrum, name, data):
    put(name, data)
    assert "is not a proof" in attestrum("verify", name, "--root", "0" * 64, code=1).err


@pytest.mark.slow
def test_edits_by_a_withheld_id_are_not_run_and_the_rest_is_checked(attestrum):
    for name, text in ("v1", "The first text."), ("v2", "Quite other words."):
        records = [{"id": "a", "text": text}, {"id": "b", "text": "It stays."}]
        attestrum("seal", save(f"{name}.jsonl", records), "--out", name, "--keep", "id")
        engine.publish(name, "our/corpus", f"hub-{name}")
    put("policy.toml", b'[[rule]]\nname = "Few replaced"\nwhere = "edit = \'replaced\'"\nmax = 5\n')
    policy = "--policy", "policy.toml"
    attestrum("scan", "v1", "v2", "--out", "scan")
    attestrum("dossier", "v1", "v2", "--out", "memo", *policy)
    attestrum("v1", "v2", "--export", "gate", *policy)
    for given in ["scan"], ["memo", *policy], ["gate", *policy]:
        out = attestrum("verify", *given, "hub-v1", "hub-v2", code=None).out
        assert "FAILED" not in out and "INCOMPLETE" in out
        assert "paired by the kept field id" in out
    path = Path("scan/findings.json")
    root = Path("v2/merkle.root").read_text().strip()
    path.write_text(path.read_text().replace(root, blake3(b"other").hexdigest()))
    assert "with its edits left out" in attestrum("verify", "scan", "hub-v1", "hub-v2", code=6).out


def test_a_purge_clears_what_a_killed_check_of_a_dossier_left(attestrum, monkeypatch):
    purging.seal([purging.text("bad")], [purging.text("good")])
    attestrum("dossier", "v1", "--out", "memo")
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("tmp").absolute()))
    monkeypatch.setattr("tempfile.tempdir", None)  # It is looked up once.
    killed = (
        "import os, attestrum_engine as engine; from attestrum_engine.verifying.evidence import dossiers; "
        "dossiers.compute = lambda *_: os._exit(77); engine.verify(['memo', 'v1'])"
    )
    assert subprocess.run([sys.executable, "-c", killed], check=False).returncode == 77
    assert list(Path("tmp").iterdir())
    attestrum("purge", "v1", "--where", purging.GONE, "--yes")
    assert not list(Path("tmp").iterdir())
