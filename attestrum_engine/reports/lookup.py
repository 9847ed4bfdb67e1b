"""lookup.csv and lookup.json: what became of each entry of a list."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from blake3 import blake3

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.files import PathLike, write_files
from attestrum_engine.base.names import LOOKUP_CSV, LOOKUP_FILES, LOOKUP_JSON, LOOKUP_VERSION
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.remote.urls import require_local, require_path
from attestrum_engine.base.text import visible
from attestrum_engine.claims.lookup.answers import Lookup, look_up
from attestrum_engine.claims.lookup.elsewhere import NearCopies
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.lists.reading import read_list
from attestrum_engine.manifest.naming import version_labels
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.listing.formulas import without_formulas
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.reports.methods import coverage_json, method_json
from attestrum_engine.reports.output import reserved
from attestrum_engine.store.reading import stores_for


def csv_pieces(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    """lookup.csv, a frame at a time. It is spelt here, since libraries change how they quote."""
    for number, frame in enumerate(frames):
        if not number:
            yield (",".join(f'"{name}"' for name in frame.columns) + "\n").encode()
        texts = pl.col(pl.String).fill_null("")
        cells = without_formulas(frame).with_columns(texts.str.replace_all('"', '""', literal=True))
        spelling = ",".join('"{}"' if kind == pl.String else "{}" for kind in frame.dtypes)
        lines = pl.format(spelling + "\n", *frame.columns)
        yield cells.select(lines.str.join("").cast(pl.Binary)).item()


def report(result: Lookup, csv_blake3: str) -> dict[str, Any]:
    compared, left_out = result.compared, result.entries.domains_left_out
    return {
        **({"domains_left_out": left_out} if left_out else {}),
        "version": LOOKUP_VERSION,
        "versions": [
            {
                "label": one.label,
                "merkle_root": one.root,
                "rows": one.rows,
                "rows_without_url": one.without_url,
            }
            for one in result.versions
        ],
        "entries": sum(result.verdicts.values()),
        "verdicts": result.verdicts,
        "near_copies": {
            "method": method_json(NearCopies()),
            "listed": coverage_json(compared.listed),
            "trained_on": compared.trained_on and coverage_json(compared.trained_on),
        },
        "notes": result.notes,
        "csv_blake3": csv_blake3,
    }


def _files(result: Lookup) -> dict[str, Iterator[bytes]]:
    """The two files' pieces. Read them in order, since the second names the first one's digest."""
    digest = blake3()

    def rows() -> Iterator[bytes]:
        for piece in csv_pieces(result.frames()):
            digest.update(piece)
            yield piece

    def summary() -> Iterator[bytes]:
        yield json_bytes(report(result, digest.hexdigest()))

    return {LOOKUP_CSV: rows(), LOOKUP_JSON: summary()}


def lookup(
    list_file: PathLike,
    *manifests: Manifest | PathLike,
    out: PathLike | None = None,
    store: PathLike | None = None,
    offline: bool = False,
    progress: Progress = unwatched,
) -> Lookup:
    """Look for a list's entries in versions, oldest first. `out` gets lookup.csv and lookup.json."""
    if not manifests:
        raise UsageError("Give at least one manifest.")
    require_path(list_file)
    if offline:
        require_local(manifests)
    opened = [open_manifest(one, progress) for one in manifests]
    if store is not None:
        stores_for(opened[-1].path, store)  # A wrong one shows before the long pass.
    entries = read_list(list_file, progress)
    inputs = [*entries.files, *(file for one in opened for file in one.files)]
    labels = list(map(visible, version_labels([one.location for one in opened])))
    with reserved(out, LOOKUP_FILES, inputs, "lookup"):
        result = look_up(entries, opened, labels, ContentSettings(store), progress)
        if out is None:
            return result
        return replace(result, files=write_files(Path(out), _files(result), inputs))
