"""Two versions, and a list that has an entry of each verdict."""

import attestrum_engine as engine
from attestrum_tui import cli
from tests.support.corpora import json_lines, put


def text(name, words=200):
    return " ".join(f"{name}{number}" for number in range(words))


VERDICTS = {
    "https://press.example/kept": "included",
    "https://press.example/mirrored": "elsewhere",
    "https://press.example/edited": "elsewhere",
    "https://press.example/quoted": "removed",
    "https://press.example/withdrawn": "excluded",
    "https://press.example/never": "absent",
    "-edited.txt": "elsewhere",
    '=HYPERLINK("x") now': "unreadable",
}


def look_up_a_takedown():
    """Puts v1, v2, their store, list.txt and the answer, out, into the working folder."""
    names = ["kept", "mirrored", "edited", "quoted", "withdrawn"]
    old = [{"url": f"https://press.example/{name}", "text": text(name)} for name in names]
    new = [
        old[0],
        old[4],
        {"url": "https://mirror.example/1", "text": text("mirrored")},
        {"url": "https://mirror.example/2", "text": text("edited") + " Shared by a reader."},
        {"url": "https://mirror.example/3", "text": text("quoted", 140) + " " + text("own", 60)},
        {"text": "It has no URL."},
    ]
    for name, records in {"old": old, "new": new}.items():
        put(f"{name}.jsonl", json_lines(records))
    rule = "[[exclude]]\nwhere = \"source_url LIKE '%withdrawn'\"\nreason = 'takedown'\n"
    put("corpus.toml", f"[[source]]\npath = 'new.jsonl'\n{rule}".encode())
    assert not cli.run(["seal", "old.jsonl", "--out", "v1"])
    assert not cli.run(["seal", "corpus.toml", "--out", "v2"])
    put("-edited.txt", text("edited").encode())
    put("list.txt", "\n".join(VERDICTS).encode())
    engine.lookup("list.txt", "v1", "v2", out="out")
