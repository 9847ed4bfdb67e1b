"""An archive is read as the folder that it unpacks to."""

import gzip
import io
import json
import os
import random
import stat
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import inflate64
import pytest

from attestrum_engine.sources.trees import tar as tar_reader
from tests.support import corpora, manifests, tree
from tests.support.corpora import COMPRESSORS, encoded, json_lines, put


def passages(count, first=0):
    return [{"text": f"passage {number}"} for number in range(first, first + count)]


def urls(rows):
    return [row["source_url"] for row in rows]


def tar_of(*members):
    """Each is a name with bytes, or with a kind of link and its target."""
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, *rest in members:
            info, content = tarfile.TarInfo(name), b""
            if len(rest) == 2:
                info.type, info.linkname = rest
            else:
                content = rest[0]
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def random_tree(chance):
    files = {}
    has_shards = chance.random() < 0.4
    for number in range(chance.randint(1, 6)):
        folder = chance.choice(["", "a/", "a/b/", "language=de/", ".git/", "private/"])
        stem = f"{folder}{number:03}"
        if has_shards:
            extension = chance.choice([".jsonl", ".json", ".csv", ".parquet", ".arrow"])
            files[stem + extension] = encoded(extension, passages(2, 2 * number))
            continue
        for extension in chance.sample([".jpg", ".txt", ".seg.png"], chance.randint(1, 3)):
            files[stem + extension] = f"{stem}{extension}".encode()
        if chance.random() < 0.6:
            sidecar = {"license": "MIT", "included": chance.random() < 0.5, "n": number}
            files[f"{stem}.json"] = json.dumps(sidecar).encode()
    if not has_shards and chance.random() < 0.3:
        row = {"file_name": chance.choice(list(files)), "text": "caption", "language": "fr"}
        files["metadata.jsonl"] = json_lines([row])
    for name in chance.sample(["README.md", ".DS_Store", "a/Thumbs.db", "notes.log"], 2):
        files[name] = name.encode()
    return files


@pytest.mark.parametrize("seed", range(60))
def test_any_archive_gives_the_rows_of_its_folder(attestrum, seed):
    chance = random.Random(seed)
    files = random_tree(chance)
    globs = chance.choice(
        [[], [], ["--include", "*.jpg"], ["--exclude", "private"], ["--exclude", "*.log"],
         ["--include", "a/"], ["--exclude", "*.json"], ["--include", ".git"]]
    )  # fmt: skip
    for name, content in files.items():
        put(f"set/{name}", content)
    in_order = dict(sorted(files.items()))
    shuffled = dict(chance.sample(list(files.items()), len(files)))
    packed = {
        "set.zip": corpora.zip_(shuffled),
        "set.tar": corpora.tar(in_order),
        "set.tar.gz": gzip.compress(corpora.tar(shuffled)),
    }

    def seal(source, prefix):
        out = f"sealed-{source}"
        run = attestrum("seal", source, *globs, "--out", out, "--no-store", code=None)
        if run.code:
            return run.code
        rows = [
            (row["source_url"].removeprefix(prefix), row["document_id"], row["mime_type"],
             row["license_spdx"], row["language"], row["included"])
            for row in manifests.in_input_order(out)
        ]  # fmt: skip
        skipped = [line.split(":")[0] for line in run.out.splitlines() if line.startswith("  skip")]
        return sorted(rows, key=str), skipped

    expected = seal("set", "")
    for name, data in packed.items():
        assert seal(put(name, data).name, f"{name}/") == expected, name


def test_a_zip_of_shards_and_a_macs_zip(sealed):
    rows = sealed(put("set.zip", corpora.zip_({"train.jsonl": json_lines(passages(5))})))
    assert urls(rows) == [f"set.zip/train.jsonl#record={number}" for number in range(1, 6)]
    members = {"p/dog.jpg": b"d", "p/cat.jpg": b"c", "__MACOSX/p/._cat.jpg": b"\0"}
    assert urls(sealed(put("p.zip", corpora.zip_(members)))) == [
        "p.zip/p/dog.jpg",
        "p.zip/p/cat.jpg",
    ]
    assert "1 hidden: p.zip/__MACOSX/p/._cat.jpg" in sealed.summary


def test_shards_in_an_archive_may_each_have_their_own_content_field(sealed, refused):
    members = {"a.jsonl": json_lines([{"text": "a"}]), "b.jsonl": json_lines([{"content": "b"}])}
    assert len(sealed(put("set.zip", corpora.zip_(members)))) == 2
    path = put("bad.zip", corpora.zip_(members | {"c.jsonl": b'{"text": "c"}\n{"te'}))
    assert "bad.zip/c.jsonl: record 2" in refused(path)
    path = put("mixed.zip", corpora.zip_(members | {"main.py": b"pass"}))
    assert "mixed.zip: mixes 2 files" in refused(path, code=2)


def test_records_inside_a_json_member(sealed, refused):
    path = put("set.tar", corpora.tar({"a.json": json.dumps({"data": passages(3)}).encode()}))
    assert len(sealed(path, "--records", "data")) == 3
    assert "--records" in refused(path, "--records", "rows", code=2)


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_links_in_a_tar(sealed, compress):
    data = tar_of(
        ("d/a.txt", b"same"),
        ("c.txt", b"other"),
        ("hard.txt", tarfile.LNKTYPE, "./d/a.txt"),
        ("e/soft.txt", tarfile.SYMTYPE, "../linked/a.txt"),
        ("linked", tarfile.SYMTYPE, "d"),
        ("out.txt", tarfile.SYMTYPE, "../beside.txt"),
        ("absolute.txt", tarfile.SYMTYPE, str(put("beside.txt", "outside").absolute())),
        ("self", tarfile.SYMTYPE, "self"),
    )
    rows = sealed(put("a.tar", compress(data)))
    assert [(url[6:], row["size_bytes"]) for url, row in zip(urls(rows), rows, strict=True)] == [
        ("d/a.txt", 4),
        ("linked/a.txt", 4),
        ("c.txt", 5),
        ("hard.txt", 4),
        ("e/soft.txt", 4),
    ]
    assert "3 a link that leads out of its archive, or to nothing: a.tar/absolute" in sealed.summary


def test_a_link_in_a_zip(sealed):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.txt", "words")
        link = zipfile.ZipInfo("b.txt")
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        archive.writestr(link, "a.txt")
    first, second = sealed("a.zip")
    assert first["document_id"] == second["document_id"]


def test_links_that_loop_or_multiply_are_refused(refused, monkeypatch):
    assert "loop" in refused(put("a.tar", tar_of(("d/a", b""), ("d/up", tarfile.SYMTYPE, ".."))))
    monkeypatch.setattr("attestrum_engine.base.limits.LINKED_MEMBERS", 1000)
    links = [(f"{n}/{side}", tarfile.SYMTYPE, f"../{n + 1}") for n in range(30) for side in "ab"]
    assert "over 1,000 names" in refused(put("b.tar", tar_of(*links, ("30/a.txt", b"a"))))


def test_links_that_lead_out_of_a_folder_are_listed(sealed):
    put("elsewhere/a.txt", "a")
    put("c/b.txt", "b")
    Path("c/inside.txt").symlink_to("b.txt")
    Path("c/more").symlink_to("../elsewhere")
    assert urls(sealed("c")) == ["b.txt", "inside.txt", "more/a.txt"]
    assert "links    1 followed out of the corpus: more/\n" in sealed.summary


@pytest.fixture
def openings(monkeypatch):
    """Grows each time that a tar is started from its first byte."""
    seen, start = [], tar_reader._Source._open
    monkeypatch.setattr(tar_reader._Source, "_open", lambda self: seen.append(start(self)))
    return seen


def test_a_webdataset_takes_one_pass(sealed, openings):
    members = {}
    for key in random.Random(0).sample(range(500), 500):
        members |= {
            f"{key}.jpg": b"%d" % key,
            f"{key}.json": b'{"url": "https://a.example/%d"}' % key,
        }
    members |= {"boxes.json": b"[[1, 2]]", "boxes.png": b"p", ".hidden": b""}
    rows = sealed(put("a.tar.gz", gzip.compress(corpora.tar(members))), "--workers", 1)
    assert len(rows) == 1002 and len(openings) == 1
    assert urls(rows)[:1000:2] == urls(rows)[1:1000:2] and "https://a.example/7" in urls(rows)


def test_many_links_do_not_each_take_a_pass(sealed, openings):
    files = [(f"{number}.txt", b"%d" % number) for number in range(100)]
    links = [(f"copy{number}.txt", tarfile.LNKTYPE, f"{99 - number}.txt") for number in range(100)]
    rows = sealed(put("a.tgz", gzip.compress(tar_of(*files, *links))), "--workers", 1)
    ids = [row["document_id"] for row in rows]
    assert ids[:100] == ids[:99:-1] and len(openings) < 10


@pytest.mark.parametrize("workers", [1, 2])
def test_what_was_streamed_before_a_late_exclusion_is_not_kept(attestrum, workers):
    members = {"a.txt": b"private words", **{f"{n}.bin": os.urandom(1 << 20) for n in range(20)}}
    members |= {
        ".x": b"",
        "metadata.jsonl": json_lines([{"file_name": "a.txt", "included": False}]),
    }
    put("a.tar", corpora.tar(members))
    out = attestrum("seal", "a.tar", "--out", "out", "--workers", workers).out
    assert "sealed 21 documents" in out and "20 new documents" in out and "1 hidden" in out
    assert b"private words" not in b"".join(tree(".attestrum").values())
    attestrum("verify", "out", "--store", ".attestrum", "--corpus", "a.tar")


def test_include_searches_archives_only_where_it_means_to(sealed):
    for name in "one", "two":
        put(f"c/{name}.tar", corpora.tar({"a.jpg": name.encode(), "a.txt": b"text"}))
    assert urls(sealed("c", "--include", "*.jpg")) == ["one.tar/a.jpg", "two.tar/a.jpg"]
    assert urls(sealed("c", "--include", "one.tar", "--include", "two.tar/*.txt")) == [
        "one.tar/a.jpg",
        "one.tar/a.txt",
        "two.tar/a.txt",
    ]
    put("c/two.tar", "never opened")
    assert len(sealed("c", "--include", "one.*")) == 2
    assert len(sealed("c/one.tar", "--include", "*.tar")) == 2


def test_archives_within_archives(sealed, refused):
    inner = gzip.compress(corpora.tar({"a.parquet": encoded(".parquet", passages(2))}))
    three = corpora.tar({"b.zip": corpora.zip_({"c.tgz": inner})})
    assert urls(sealed(put("a.tar", three)))[1] == "a.tar/b.zip/c.tgz/a.parquet#record=2"
    assert "limit of 3 archives" in refused(put("four.zip", corpora.zip_({"a.tar": three})))


def test_a_shard_in_an_archive_may_be_of_any_size(sealed, monkeypatch):
    monkeypatch.setattr("attestrum_engine.base.limits.RECORD_BYTES", 2**20)
    shard = json_lines([{"text": "x" * 1000}] * 3000)
    for name, pack in ("a.tar", corpora.tar), ("a.zip", corpora.zip_):
        assert len(sealed(put(name, pack({"a.jsonl": shard})), "--workers", 1)) == 3000


@pytest.mark.parametrize("extension", COMPRESSORS)
def test_a_compressed_tar_under_a_plain_name(sealed, extension):
    data = COMPRESSORS[extension](corpora.tar({"a.txt": b"a"}))
    assert urls(sealed(put("a.tar", data))) == ["a.tar/a.txt"]


def zip_with_method(name, content, method, compressed):
    """zipfile can't write it, so a stored member's headers are corrected."""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, compressed)
    patched = bytearray(data.getvalue())
    for at in 8, patched.rindex(b"PK\1\2") + 10:
        struct.pack_into("<H", patched, at, method)
        struct.pack_into("<I", patched, at + 6, zlib.crc32(content))
        struct.pack_into("<I", patched, at + 14, len(content))
    return patched


def test_deflate64_and_a_method_that_is_not_read(sealed, refused):
    far = random.Random(0).randbytes(20_000).hex()  # It repeats beyond plain Deflate's window.
    content = json_lines([{"text": far}] * 3)
    deflater = inflate64.Deflater()
    compressed = deflater.deflate(content) + deflater.flush()
    rows = sealed(put("a.zip", zip_with_method("a.jsonl", content, 9, compressed)))
    assert [row["size_bytes"] for row in rows] == [40_000] * 3
    [row] = sealed(put("a.zip", zip_with_method("a.txt", content, 9, compressed)))
    assert row["size_bytes"] == len(content)
    for damaged in compressed[:-40], compressed[:99] + b"xyz" + compressed[102:]:
        assert "damaged" in refused(put("b.zip", zip_with_method("a.txt", content, 9, damaged)))
    assert "compressed with ppmd" in refused(put("c.zip", zip_with_method("a", b"a", 98, b"?")))


def test_a_git_lfs_pointer_in_a_downloaded_zip(refused):
    pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 5\n"
    assert "a.zip/a.jpg: is a Git LFS" in refused(put("a.zip", corpora.zip_({"a.jpg": pointer})))


@pytest.mark.parametrize("extension", COMPRESSORS)
def test_every_byte_of_a_compressed_file_is_read(sealed, refused, extension):
    first, second = (COMPRESSORS[extension](json_lines(passages(50, at))) for at in (0, 50))
    name = f"a.jsonl{extension}"
    for padding in 0, 4, 200_000:
        assert len(sealed(put(name, first + bytes(padding) + second + bytes(padding)))) == 100
    damaged = bytes([second[0] ^ 1]) + second[1:]
    for rest in b"x", b"more words\n" * 9, damaged, second[:5], second[:-3], bytes(8) + b"x":
        assert name in refused(put(name, first + rest))


def test_a_remote_archive(sealed, s3):
    put("c/a.tar.gz", gzip.compress(corpora.tar({"a.jsonl": json_lines(passages(2)), ".x": b""})))
    put("c/b.zip", corpora.zip_({"b.parquet": encoded(".parquet", passages(3))}))
    assert sealed(s3("c")) == sealed("c") and "sealed 5 documents" in sealed.summary
