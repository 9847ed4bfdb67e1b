"""Five versions of a made-up corpus, with things to find. Their bytes are the same everywhere."""

import json
import struct
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import attestrum_engine as engine
from attestrum_engine.base import REVIEW_FILE
from attestrum_tui.demo import early, later
from attestrum_tui.launch import Launch

BENCHMARK_FILE = "arithmetic-test.jsonl"

_SOURCES = """\
[[source]]
path = "pages.jsonl"

[[source]]
path = "chats.jsonl"

[[source]]
path = "questions.jsonl"
content = ["question", "answer"]
"""
_PICTURE = """
[[entry]]
source_url = "{name}"
source_type = "other"
source_dataset_id = "pictures"
license_spdx = "CC0-1.0"
"""


def _write_lines(path: Path, records: Iterable[Mapping[str, object]]) -> Path:
    path.write_bytes("".join(f"{json.dumps(record)}\n" for record in records).encode())
    return path


def _png(shade: int) -> bytes:
    """A grey square. It is not compressed, since builds of zlib compress differently."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", 16, 16, 8, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(bytes([0, *[shade] * 16]) * 16, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND")


def _later_corpus(folder: Path, earlier: list[early.Record], version: int) -> Path:
    folder.mkdir()
    _write_lines(folder / "pages.jsonl", later.pages(earlier, version))
    _write_lines(folder / "chats.jsonl", later.chats(version))
    _write_lines(folder / "questions.jsonl", later.questions(version))
    recipe = _SOURCES
    pictures = {3: 0, 4: 1, 5: 2}[version]
    for number in range(1, pictures + 1):
        name = f"plate-{number}.png"
        (folder / name).write_bytes(_png(80 * number))
        recipe += _PICTURE.format(name=name)
    (folder / "corpus.toml").write_bytes(recipe.encode())
    return folder


def seal_demo(folder: Path, versions: int = 5) -> tuple[str, ...]:
    """Seal `v1`, `v2` and so on into the folder, beside their corpora and their store."""
    first_two, sealed = early.versions(), []
    for version in range(1, versions + 1):
        if version <= len(first_two):
            corpus = _write_lines(folder / f"v{version}.jsonl", first_two[version - 1])
        else:
            corpus = _later_corpus(folder / f"v{version}-corpus", first_two[-1], version)
        sealed.append(str(folder / f"v{version}"))
        engine.seal(corpus, sealed[-1], store=folder / ".attestrum")
    return tuple(sealed)


def demo_launch(folder: Path, launch: Launch) -> Launch:
    """All that it makes, and all that the app then keeps, stays in the folder."""
    benchmark = _write_lines(folder / BENCHMARK_FILE, later.BENCHMARK)
    launch = replace(launch, store=None, against=(str(benchmark),), cache=False)
    launch = replace(launch, review=str(folder / REVIEW_FILE))
    return launch.of_versions(seal_demo(folder))
