"""How well documents are paired by similarity alone, where their file names give the truth.

    pip download --no-deps --no-binary django django==4.2
    pip download --no-deps --no-binary django django==5.0
    python benchmarks/accuracy/edits.py Django-4.2.tar.gz Django-5.0.tar.gz

Each release's UTF-8 files are sealed twice: as records with only their text, and with their paths.
"""

import json
import sys
import tarfile
import tempfile
from collections import Counter
from contextlib import chdir, suppress
from pathlib import Path

from blake3 import blake3

import attestrum_engine as engine


def texts_in(sdist):
    """By path within the top folder, whose name has the version in it."""
    texts = {}
    with tarfile.open(sdist) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            with suppress(UnicodeDecodeError):
                texts[member.name.partition("/")[2]] = archive.extractfile(member).read().decode()
    return texts


def id_of(text):
    return blake3(text.encode()).hexdigest()


def removed_rows(versions, *, with_names):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for version, texts in zip(("v1", "v2"), versions, strict=True):
            records = [
                {"text": text, "url": f"https://files.example/{name}" if with_names else None}
                for name, text in texts.items()
            ]
            Path(f"{version}.jsonl").write_text("\n".join(map(json.dumps, records)))
            engine.seal(f"{version}.jsonl", version)
        audit = engine.audit("v1", "v2")
        columns = ["document_id", "counterpart", "similarity", "edit"]
        frames = audit.frames(audit.scope(change="removed"), columns=columns)
        return {row["document_id"]: row for frame in frames for row in frame.to_dicts()}


def main(*sdists):
    old, new = versions = list(map(texts_in, sdists))
    old_texts, new_texts = set(old.values()), set(new.values())
    true = {
        (id_of(old[name]), id_of(new[name]))
        for name in old.keys() & new.keys()
        if old[name] not in new_texts and new[name] not in old_texts
    }
    went = {id_of(old[name]) for name in old.keys() - new.keys() if old[name] not in new_texts}
    named, nameless = (removed_rows(versions, with_names=one) for one in (True, False))
    print(
        f"{len(named)} removed documents: {len(true)} edited in place, {len(went)} whose path went"
    )

    paired = {(one, row["counterpart"]) for one, row in nameless.items() if row["counterpart"]}
    alike = {pair for pair in true if (named[pair[0]]["similarity"] or 0) >= 0.5}
    print(f"Without names: {len(paired)} pairs, {len(paired & true)} of them of one path")
    print(f"  recall {len(paired & true) / len(true):.1%}")
    print(f"  found {len(paired & alike)} of the {len(alike)} with a similarity of 0.5 or more")
    print(f"  precision {len(paired & true) / len(paired):.1%}; the others:")
    paths = {id_of(text): name for texts in versions for name, text in texts.items()}
    for before, after in sorted(paired - true):
        print(f"    {paths[before]} -> {paths[after]} ({nameless[before]['similarity']:.2f})")

    print("With names:", dict(Counter(row["edit"] for row in named.values()).most_common()))
    gone = {one for one, row in named.items() if row["edit"] == "none"}
    print(f"  {len(gone & went)} of the {len(gone)} with the edit 'none' are files whose path went")


if __name__ == "__main__":
    main(*sys.argv[1:])
