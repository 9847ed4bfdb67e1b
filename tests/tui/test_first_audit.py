"""What the commands tell someone who has read only the README."""

import shlex
import zipfile
from pathlib import Path

import click
import pytest

import attestrum_engine as engine
from attestrum_tui import cli
from attestrum_tui.cli.verdicts import for_terminal


@pytest.fixture
def sealed(attestrum):
    versions = {"v1": {"a": "kept", "b": "gone"}, "v2": {"c": "kept", "d": "new", "e": "newer"}}
    for version, files in versions.items():
        Path(f"{version}-files").mkdir()
        for name, text in files.items():
            Path(f"{version}-files", f"{name}.txt").write_text(text)
        attestrum("seal", f"{version}-files", "--out", version)


@pytest.mark.parametrize("name", cli.attestrum.commands)
def test_help_lists_each_option_once(attestrum, name):
    printed = attestrum(name, "--help").out
    listed = [line.split("  ")[1] for line in printed.splitlines() if line.startswith("  -")]
    words = " ".join(listed).replace(",", " ").split()
    for option in cli.attestrum.commands[name].params:
        assert not isinstance(option, click.Option) or option.opts[0] in words
    assert "<=" not in printed


@pytest.mark.usefixtures("sealed")
def test_diff_is_read_out_beside_its_fixed_lines(attestrum):
    run = attestrum("diff", "v1", "v2")
    assert run.out == attestrum("diff", "v1", "v2", "--out", "report.json").out
    assert "documents: 2 added (8 B), 1 removed (4 B), 1 at another URL or path." in run.err
    assert "no document was added" in attestrum("diff", "v1", "v1").err


@pytest.mark.usefixtures("sealed")
def test_compose_takes_its_manifest_either_way(attestrum):
    attestrum("compose", "v1", "--out", "one")
    attestrum("compose", "--manifest", "v1", "--out", "other")
    assert Path("one/report.json").read_bytes() == Path("other/report.json").read_bytes()
    assert "Name one manifest" in attestrum("compose", code=2).err
    assert "Name one manifest" in attestrum("compose", "v1", "--manifest", "v2", code=2).err


@pytest.mark.usefixtures("sealed")
def test_an_empty_answer_is_not_silent(attestrum):
    run = attestrum("list", "v1", "--where", "language = 'de'")
    assert not run.out and "no row matches" in run.err and "IS NULL" in run.err
    assert not attestrum("list", "v1", "--where", "language IS NULL").err


@pytest.mark.usefixtures("sealed")
def test_a_rule_that_only_unknowns_break_says_what_to_do(attestrum):
    Path("policy.toml").write_text('[[rule]]\nname = "R"\nwhere = "language = \'de\'"\nmax = 0\n')
    assert "undecided rows count" in attestrum("v1", "--policy", "policy.toml", code=9).err


@pytest.mark.usefixtures("sealed")
def test_a_dossier_gives_the_command_that_checks_it(attestrum):
    Path("our rules.toml").write_text('[[rule]]\nname = "R"\nmax = 9\n')
    out = attestrum("dossier", "v1", "v2", "--out", "memo", "--policy", "our rules.toml").out
    command = shlex.split(out.rpartition("To check it: attestrum")[2])
    assert attestrum(*command).out.splitlines()[-1].startswith("Consistent")


def test_a_seal_says_whether_it_opened_an_archive(attestrum):
    for name in "set.zip", "set.whl":
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr("a.txt", "one")
    opened = attestrum("seal", "set.zip", "--language", "en", "--out", "v1").out
    assert "1 archive opened · 0 read as records" in opened and "another name" not in opened
    assert "no row has registered_domain, license_spdx," in opened
    assert (
        "by another name is one document, with no text: set.whl"
        in attestrum("seal", "set.whl", "--out", "v2").out
    )
    assert "another name" not in attestrum("seal", "set.whl", "--whole-files", "--out", "v3").out


@pytest.mark.usefixtures("sealed")
def test_a_seal_says_why_it_stored_fewer(attestrum):
    Path("v1-files/f.txt").write_text("fresh")
    assert (
        "1 new document in .attestrum. The rest" in attestrum("seal", "v1-files", "--out", "v3").out
    )
    assert "The rest" not in attestrum("seal", "v1-files", "--out", "v4", "--store", "other").out


def test_a_seal_spells_options_for_its_caller(attestrum):
    Path("corpus").mkdir()
    Path("corpus/a.txt").write_text("one")
    assert (
        "--exclude *.md matched"
        in attestrum("seal", "corpus", "--exclude", "*.md", "--out", "v1").out
    )
    summary = engine.seal("corpus", "v2", engine.Options(exclude=("*.md",))).summary()
    assert "`exclude` *.md matched" in summary and "--" not in summary


@pytest.mark.usefixtures("sealed")
def test_a_public_key_is_told_from_a_private_one(attestrum, monkeypatch):
    monkeypatch.setenv("COSIGN_PASSWORD", "")
    attestrum("keygen", "--out", "lab")
    assert "a public one" in attestrum("sign", "v1", "--key", "lab.pub", code=4).err


@pytest.mark.usefixtures("sealed")
def test_a_verdict_on_a_terminal_has_the_same_words_and_fits(attestrum):
    attestrum("publish", "v1", "--name", "lab/corpus", "--out", "hub")
    verdict = engine.verify(["hub"])
    assert "hub/README.md\nhub/croissant.json\nhub/cyclonedx.json\n  passed" in verdict.text()
    shown = click.unstyle(for_terminal(verdict, 70))
    assert shown.split() == verdict.text().split()
    assert all(len(line) <= 70 or len(line.split()[-1]) == 64 for line in shown.splitlines())
