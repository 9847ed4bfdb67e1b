"""What all analyses share, tried with one that gives back each text."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
import pytest
from blake3 import blake3

import attestrum_engine as engine
from attestrum_engine.base.index import NO_INDEX, Index
from attestrum_engine.base.progress import unwatched
from attestrum_engine.content.analysis import Analysis
from attestrum_engine.content.coverage import Unread
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.running import analysed
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.manifest.reader import Manifest
from tests.support.texts import id_of, prose, seal_files, seal_records


class Echo(Analysis):
    name, version, schema = "echo", 1, pa.schema([("text", pa.string())])

    def __init__(self):
        self.seen = []

    def map(self, texts):
        self.seen += texts.array.to_pylist()
        return pa.record_batch([texts.array], self.schema)


class LongEcho(Echo):
    name = "long echo"

    def map_long(self, pieces):
        return pa.record_batch([["".join(one.array[0].as_py() for one in pieces())]], self.schema)


def echoed(version, analysis=None, index=NO_INDEX, **settings):
    reader = Reader(Manifest(version), unwatched, ContentSettings(**settings), index)
    (found,) = analysed(reader, [analysis or Echo()], unwatched)
    texts = found.columns["text"].take(np.arange(len(reader.documents))).to_pylist()
    ids = [one.tobytes().hex() for one in reader.documents.ids]
    return dict(zip(ids, texts, strict=True)), found.coverage


FILES = {
    "plain.txt": (b"plain", "plain"),
    "broken.txt": (b"caf\xe9", "caf\ufffd"),
    "empty.txt": (b"", ""),
    "id_rsa": (b"a key", "a key"),
    "program": (b"\x7fELF\xff", None),
    "picture.png": (b"valid UTF-8, but an image", None),
    "chat.json": (b'{"role": "a\\nb"}', "a\nb"),
    "cut.json": (b'{"role": ', '{"role": '),
}


@pytest.mark.parametrize("seed", range(4))
def test_which_documents_have_text(seed, small_pieces):
    small_pieces(Random(seed))
    files = {name: content for name, (content, _) in FILES.items()}
    texts, coverage = echoed(seal_files("v1", files | {f"copy/{n}.txt": "plain" for n in range(9)}))
    assert texts == {id_of(content): text for content, text in FILES.values()}
    unread = sorted(id_of(content) for content, text in FILES.values() if text is None)
    assert coverage.unread_digest == blake3(bytes.fromhex("".join(unread))).hexdigest()
    assert coverage.summary == "read 6 of 8 documents (39 B of 69 B); unread: 2 with no text"


def test_excluded_missing_and_damaged_documents_are_unread():
    seal_records("v1", ["kept", "later excluded"])
    Path("v2.jsonl").write_text(
        '{"text": "kept"}\n{"text": "later excluded", "url": "https://no.example"}\n'
    )
    Path("corpus.toml").write_text(
        '[[source]]\npath = "v2.jsonl"\n[[exclude]]\nwhere = "source_url LIKE \'https:%\'"\nreason = "asked"\n'
    )
    engine.seal("corpus.toml", "v2")
    index = Index.of_user()
    texts, coverage = echoed("v2", index=index)
    assert texts == {id_of("kept"): "kept", id_of("later excluded"): None}
    assert list(coverage.unread) == [Unread.EXCLUDED]

    for pack in Path(".attestrum").rglob("*.arrow"):
        pack.write_bytes(bytes(pack.stat().st_size))
    assert list(echoed("v2", index=index)[1].unread) == [Unread.EXCLUDED, Unread.DAMAGED]
    shutil.rmtree(".attestrum")
    texts, coverage = echoed("v2", index=index)
    assert set(texts.values()) == {None}
    assert list(coverage.unread) == [Unread.EXCLUDED, Unread.NOT_STORED]


def test_a_new_version_reads_only_what_is_new():
    random, index = Random(3), Index.of_user()
    old = [prose(random, 30) for _ in range(200)]
    new = [*old[10:], "new", "newer"]
    echoed(seal_records("v1", old), index=index)
    for version, texts, read in (seal_records("v2", new), new, ["new", "newer"]), ("v1", old, []):
        found, _ = echoed(version, analysis := Echo(), index)
        assert found == {id_of(text): text for text in texts}
        assert sorted(analysis.seen) == read


def test_a_long_text_comes_in_pieces_or_stays_unread(monkeypatch):
    monkeypatch.setattr("attestrum_engine.base.limits.WHOLE_TEXT_BYTES", 6 << 20)
    whole, long = "é whole\n" * 550_000, "é long\n" * 900_000
    files = {"whole.txt": whole, "long": long, "binary": long.encode() + b"\xff"}
    seal_files("v1", files | {"long.json": f'"{"x" * (7 << 20)}"'})
    with ThreadPoolExecutor(3) as executor:
        texts, coverage = echoed("v1", LongEcho(), executor=executor)
    assert {text for text in texts.values() if text} == {whole, long}
    assert {why: one.documents for why, one in coverage.unread.items()} == {
        Unread.NO_TEXT: 1,
        Unread.TOO_LONG: 1,
    }
    texts, coverage = echoed("v1")
    assert texts[id_of(long)] is None
    assert coverage.unread[Unread.TOO_LONG].documents == 2
