"""The same records, saved in each format."""

import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

COMPRESSORS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def put(path, data=b""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(data.encode() if isinstance(data, str) else data)
    return Path(path)


def json_lines(records):
    return "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records).encode()


def encoded(extension, records):
    if extension in (".jsonl", ".ndjson"):
        return json_lines(records)
    if extension == ".json":
        return json.dumps(records, indent=1).encode()
    if extension in (".csv", ".tsv"):
        writer = csv.DictWriter(
            text := io.StringIO(), list(records[0]), delimiter="," if extension == ".csv" else "\t"
        )
        writer.writeheader()
        writer.writerows(records)
        return text.getvalue().encode()
    table, data = (
        records if isinstance(records, pa.Table) else pa.Table.from_struct_array(pa.array(records)),
        io.BytesIO(),
    )
    if extension == ".parquet":
        pq.write_table(table, data, row_group_size=7)
    else:
        with (pa.ipc.new_stream if extension == ".arrow" else pa.ipc.new_file)(
            data, table.schema
        ) as writer:
            writer.write_table(table, 7)
    return data.getvalue()


def save(path, records):
    *_, extension, last = ["", *(suffix.lower() for suffix in Path(path).suffixes)]
    if last in COMPRESSORS:
        return put(path, COMPRESSORS[last](encoded(extension, records)))
    return put(path, encoded(last, records))


def tar(members):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if content is None:
                info.type = tarfile.DIRTYPE
            info.size = len(content or b"")
            archive.addfile(info, io.BytesIO(content or b""))
    return data.getvalue()


def zip_(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(f"{name}/" if content is None else name, content or b"")
    return data.getvalue()


def warc(kind, block, uri="https://news.example/a"):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {uri}\r\nWARC-Date: 2024-05-18T01:58:10Z\r\n"
    return (
        f"{head}Content-Type: text/plain\r\nContent-Length: {len(block)}\r\n\r\n".encode()
        + block
        + b"\r\n\r\n"
    )


def mixed_records(count, start=0):
    """Labelled records with copies among them."""
    return [
        {
            "text": f"Dokument {number % 37 if number % 3 else number} é "
            * (1 + number % 37 * (number % 3 > 0)),
            "url": f"https://www.site{number % 11}.example/{number}" if number % 5 else None,
            "language": ["eng", "DE", None, "French"][number % 4],
            "license": ["mit", None, "Custom terms"][number % 3],
            "date_download": f"2023-0{1 + number % 9}-01T12:00:00Z",
        }
        for number in range(start, start + count)
    ]


def pinned_corpus(folder, reverse=False):
    """A corpus whose manifest has a committed digest. Changing it changes that digest."""
    names = ["a.jsonl", "b/é.jsonl.gz", "b/z.parquet", "B.csv", "ä.json", "c.arrow"]
    for number, name in sorted(enumerate(names), reverse=reverse):
        save(Path(folder, name), mixed_records(300, 200 * number))
    return Path(folder)


def example_corpus():
    """The files that assets/corpus.toml names."""
    put("notes/preface.txt", "A preface.")
    save(
        "web/part-0.jsonl.gz",
        [
            {"text": "A page that is long enough to keep.", "meta": {"noai": True}},
            {"text": "Short."},
        ],
    )
    save("qa/train.parquet", [{"question": "Why?", "answer": "Because it is long enough."}])


@contextmanager
def as_release_1(recipe_version=1):
    """Seals in this process keep what release 0.1.0 kept: all but a plain login in `source_url`."""

    def column(label, values):
        if label != "source_url":
            return values
        return pc.replace_substring_regex(values, r"^([^/?#]*//)[^/?#]*@", r"\1")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("attestrum_engine.labels.secrets.publishable_column", column)
        patch.setattr("attestrum_engine.sources.recipe.publishable_recipe", lambda recipe: recipe)
        patch.setattr("attestrum_engine.sources.recipe.RECIPE_VERSION", recipe_version)
        yield
