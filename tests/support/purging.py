"""Corpora to purge, and a search for their bytes that shares no code with the store."""

import re
from contextlib import suppress
from pathlib import Path
from random import Random

import pyarrow as pa
from blake3 import blake3

import attestrum_engine as engine
from tests.support.corpora import save

GONE = "source_url LIKE '%/gone/%'"
STORE = ".attestrum"


def text(name, size=200):
    """It hardly compresses, so any 40 bytes of it are found nowhere else."""
    return Random(name).randbytes(size // 2).hex().encode()


def id_of(content):
    return blake3(content).hexdigest()


def seal(gone, kept, out="v1", **options):
    """The rows of `gone` meet the filter `GONE`. They stand in the middle."""
    named = [("kept", one) for one in kept]
    named[len(kept) // 2 : len(kept) // 2] = [("gone", one) for one in gone]
    records = [
        {"text": content.decode(), "url": f"https://a.example/{name}/{number}"}
        for number, (name, content) in enumerate(named)
    ]
    corpus = save(f"{out}.jsonl", records)
    return engine.seal(corpus, out, force=True, **{"workers": 1, **options})


def shown(content, manifest="v1", **options):
    return b"".join(engine.show(manifest, id_of(content), **options))


def forms_of(path):
    """A file's bytes, and each zstd buffer in it that decodes, wherever it starts."""
    data = path.read_bytes()
    yield data
    for frame in re.finditer(re.escape(b"\x28\xb5\x2f\xfd"), data):
        size = int.from_bytes(data[frame.start() - 8 : frame.start()], "little")
        with suppress(OSError, pa.ArrowException):
            stream = pa.CompressedInputStream(pa.BufferReader(data[frame.start() :]), "zstd")
            yield stream.read(min(size, 1 << 24))


def holders(contents, *folders):
    """The files that hold the start, the middle or the end of any of them."""
    marks = [one[at : at + 40] for one in contents for at in (0, len(one) // 2, len(one) - 40)]
    files = [path for folder in folders or [STORE] for path in Path(folder).rglob("*")]
    return sorted(
        path
        for path in filter(Path.is_file, files)
        if any(mark in form for form in forms_of(path) for mark in marks)
    )


def loose(content, store=STORE):
    name = id_of(content)
    return Path(store, "cas", "blake3", name[:2], name[2:4], f"{name}.bin")
