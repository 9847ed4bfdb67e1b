"""Naive twins of what is read from text, and small sealed corpora to try them on."""

import json
import unicodedata
from itertools import pairwise
from pathlib import Path

import regex
from blake3 import blake3

import attestrum_engine as engine

_ALONE = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]&&[\p{L}\p{N}\p{M}]]"
)
_WORD = regex.compile(
    rf"{_ALONE}[\p{{M}}--{_ALONE}]*|[[\p{{L}}\p{{N}}]--{_ALONE}][[\p{{L}}\p{{N}}\p{{M}}]--{_ALONE}]*",
    regex.V1,
)
_NO_WORD = regex.compile(r"[^\p{L}\p{N}\p{M}]")


def words(text):
    """It differs from ours only in rare characters, such as ² and the Thai ำ."""
    folded = unicodedata.normalize("NFKD", _NO_WORD.sub(" ", text)).casefold()
    return _WORD.findall(folded.replace("ı", "i").replace("i\u0307", "i"))


def runs(text, length=5):
    every = words(text)
    starts = range(max(1, len(every) - length + 1)) if every else ()
    return {tuple(every[start : start + length]) for start in starts}


def similarity(one, other):
    ours, theirs = runs(one), runs(other)
    return len(ours & theirs) / len(ours | theirs) if ours and theirs else 0


def id_of(content):
    return blake3(content.encode() if isinstance(content, str) else content).hexdigest()


def prose(random, count, vocabulary=5000):
    """Made-up words, on lines of up to a dozen."""
    every = [f"w{random.randrange(vocabulary)}" for _ in range(count)]
    cuts = [*range(0, count, random.randint(6, 12)), count]
    return "\n".join(" ".join(every[start:stop]) for start, stop in pairwise(cuts))


def seal_records(name, records, **options):
    """Seals texts, or records with a `text`, into the folder `name` and the store of the working folder."""
    records = [{"text": one} if isinstance(one, str) else one for one in records]
    Path(f"{name}.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))
    engine.seal(f"{name}.jsonl", name, options=engine.Options(**options))
    return name


def seal_files(name, files):
    """Seals each file as one document. `files` maps names to texts or bytes."""
    for path, content in files.items():
        target = Path(f"{name}-files", path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content.encode() if isinstance(content, str) else content)
    engine.seal(f"{name}-files", name, options=engine.Options(whole_files=True))
    return name
