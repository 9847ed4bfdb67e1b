"""The engine names options as Python does, and the command line spells them as flags."""

import ast
import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

import attestrum_engine as engine
from attestrum_engine.base import Message, Option, UsageError
from attestrum_tui import cli
from attestrum_tui.wording import as_flag, worded


@pytest.mark.parametrize(
    ("option", "in_python", "as_typed"),
    [
        (Option("out"), "`out`", "--out"),
        (Option("whole_files", True), "whole_files=True", "--whole-files"),
        (Option("no_header", False), "no_header=False", "--header"),
        (Option("store", None), "store=None", "--no-store"),
        (Option("store", ...), "store=...", "--store DIR"),
        (Option("issuer", "a b"), "issuer='a b'", "--certificate-oidc-issuer 'a b'"),
        (Option("content", ("a", "b c")), "content=('a', 'b c')", "--content a --content 'b c'"),
        (Option("map", {"language": ""}), "map={'language': ''}", "--map language="),
    ],
)
def test_an_option_has_two_spellings_also_after_pickling(option, in_python, as_typed):
    error = pickle.loads(pickle.dumps(UsageError("Use ", Message(option, "."))))
    assert (str(error), worded(error)) == (f"Use {in_python}.", f"Use {as_typed}.")


def test_every_option_that_the_engine_names_is_a_flag():
    commands = cli.attestrum.commands.values()
    flags = {flag for command in commands for one in command.params for flag in one.opts}
    named = {
        node.args[0].value
        for path in Path(engine.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", None) == "Option"
        and isinstance(node.args[0], ast.Constant)
    }
    assert named
    assert {as_flag(Option(name)) for name in named} <= flags


def test_a_name_that_looks_like_an_option_stays_as_it_is():
    Path("corpus.txt").write_text("words")
    out = "force=True `out` --force {force}"
    engine.seal("corpus.txt", out, store=None)
    with pytest.raises(UsageError) as raised:
        engine.seal("corpus.txt", out, store=None)
    start = f"{out}: already holds a seal. Choose another folder, or replace it with "
    assert str(raised.value) == f"{start}force=True."
    assert worded(raised.value) == f"{start}--force."


def test_an_option_comes_back_from_a_worker():
    Path("a.jsonl").write_text('{"text": "a", "included": "perhaps"}\n')
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as executor,
        pytest.raises(engine.AttestrumError) as raised,
    ):
        engine.seal("a.jsonl", "out", store=None, executor=executor)
    assert str(raised.value).endswith("or ignore it with map={'included': ''}")
    assert worded(raised.value).endswith("or ignore it with --map included=")


def test_neither_spelling_holds_a_credential():
    error = UsageError(
        "https://me:hunter2", "@a.example ", Option("records", "//me:hunter2@b.example")
    )
    assert "hunter2" not in str(error) + worded(error)
    assert b"hunter2" not in pickle.dumps(error)
