"""A text in UTF-16 or UTF-32 is unread, and so never looks clean."""

import codecs
import json
from pathlib import Path

import pytest

from attestrum_engine.base import limits
from attestrum_engine.content import parts, texts

TEXT = "Write to office@made-up-parish.int about the hall.\n"
MARKED = {
    "le.txt": codecs.BOM_UTF16_LE + TEXT.encode("utf-16-le"),
    "be.txt": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    "wide.txt": codecs.BOM_UTF32_BE + TEXT.encode("utf-32-be"),
}
OTHERS = {
    "plain.txt": TEXT.encode(),
    "marked.txt": TEXT.encode("utf-8-sig"),
    "latin.txt": f"Café. {TEXT}".encode("latin-1"),
}


@pytest.fixture
def sealed(attestrum):
    Path("corpus").mkdir()
    for name, data in (MARKED | OTHERS).items():
        Path("corpus", name).write_bytes(data)
    attestrum("seal", "corpus", "--out", "v1")


@pytest.mark.usefixtures("sealed")
@pytest.mark.parametrize("whole_bytes", [limits.WHOLE_TEXT_BYTES, 10])
def test_its_counts_are_null_and_the_coverage_says_why(attestrum, monkeypatch, whole_bytes):
    monkeypatch.setattr(limits, "WHOLE_TEXT_BYTES", whole_bytes)
    for _ in "afresh", "from the index":
        run = attestrum("list", "v1", "--columns", "source_url,emails")
        found = {row["source_url"]: row["emails"] for row in map(json.loads, run.out.splitlines())}
        assert found == dict.fromkeys(MARKED) | dict.fromkeys(OTHERS, 1)
        assert "unread: 3 in UTF-16 or UTF-32" in run.err
        assert "unread: 3 in UTF-16 or UTF-32" in attestrum("search", "v1", "about the hall").err


@pytest.mark.usefixtures("sealed")
@pytest.mark.parametrize(
    "command",
    [
        "scan v1",
        "dossier v1",
        "overlap v1 --against corpus/plain.txt",
        "lookup works.txt v1",
    ],
)
@pytest.mark.slow(keep=1)
def test_a_report_that_took_it_for_read_is_incomplete_and_not_false(
    attestrum, monkeypatch, command
):
    Path("old.txt").write_text("An older page that says enough to be compared with the others.")
    Path("works.txt").write_text("old.txt\n")
    attestrum("seal", "old.txt", "--out", "v0")
    making = command.replace("works.txt", "works.txt v0").split()
    given = [word for word in making[1:] if word != "works.txt"]
    attestrum(*making, "--out", "now")
    with monkeypatch.context() as earlier:
        for module in parts, texts:
            earlier.setattr(module, "marked_encoding", lambda _: None)
        attestrum(*making, "--out", "then")

    assert json.loads(attestrum("verify", "now", *given, "--json").out)["verdict"] == "consistent"
    verdict = attestrum("verify", "then", *given).out
    assert "UTF-16 or UTF-32 as read" in verdict and "INCOMPLETE" in verdict
