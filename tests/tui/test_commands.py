import os
import subprocess
import sys

import pytest

from attestrum_tui import cli
from tests.support import COMMAND, PROJECT, tree

HEAVY = {"numpy", "pyarrow", "polars", "textual", "sigstore", "llvmlite", "sqlglot", "jinja2"}


def test_the_main_job_on_real_data(shared, attestrum):
    for name, out in ("gsm8k-test", "v1"), ("gsm8k-test-socratic", "v2"):
        attestrum("seal", shared / f"corpora/{name}.jsonl", "--content", "answer", "--out", out)
    assert "added 1319 · removed 1319 · unchanged 0" in attestrum("v1", "v2", "--export", "out").out
    assert "passed   report" in attestrum("verify", "out/report.json", "v1", "v2").out


def test_every_report_and_summary(demo, attestrum, snapshot):
    commands = {
        "compose": "compose --manifest v2 --out compose",
        "diff": "v1 v2 --export diff --policy policy.toml",
        "eu": f"disclose v2 --template eu --out eu --declarations {PROJECT / 'assets/declarations.toml'}",
        "ab2013": "disclose v2 --template ab2013 --out ab2013",
        "seal": "seal v2.jsonl --out seal --no-store",
        "inspect": "inspect v2",
        "verify": "verify diff v1 v2 --policy policy.toml",
    }
    for name, command in commands.items():
        printed = attestrum(*command.split(maxsplit=7), code=9 if name == "diff" else 0).out
        snapshot(f"printed/{name}.txt", printed.replace(os.sep, "/").encode())
        for file, data in tree(name).items() if name != "seal" else ():
            snapshot(f"reports/{name}/{file}", data)


def test_without_a_terminal_the_summary_is_printed(story, attestrum):
    assert attestrum("demo").out == attestrum("v4", "v5").out == attestrum("diff", "v4", "v5").out
    assert attestrum("v1").out.startswith("compose: 2065 document(s)")


def test_wrong_arguments(attestrum):
    assert "Did you mean seal?" in attestrum("seel", "x", code=2).err
    attestrum(code=2)
    attestrum("a", "b", "c", code=2)
    attestrum("diff", "--nonsense", code=2)


@pytest.mark.parametrize("command", ["", *cli.attestrum.commands])
def test_help_has_an_example_and_loads_no_heavy_library(command):
    script = "import sys; from attestrum_tui import cli; cli.run(sys.argv[1:]); print(*sys.modules)"
    printed = subprocess.check_output(
        [sys.executable, "-c", script, *command.split(), "--help"], text=True
    )
    assert "Example" in printed and not HEAVY & set(printed.splitlines()[-1].split())


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("se", "plain,seal"),
        ("seal --wo", "plain,--workers"),
        ("my", "file,my"),
        ("v1 --ex", "plain,--export"),
    ],
)
def test_shell_completion(words, offered):
    asking = {
        "_ATTESTRUM_COMPLETE": "bash_complete",
        "COMP_WORDS": f"attestrum {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert offered in subprocess.check_output(COMMAND, env=os.environ | asking, text=True).split()


def test_a_closed_pipe_is_quiet(demo):
    with subprocess.Popen(
        [*COMMAND, "list", "v1"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", cli.PIPE_CLOSED)
