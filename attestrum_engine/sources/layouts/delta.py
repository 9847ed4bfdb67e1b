"""Delta Lake: a table's log says which of its Parquet files are still part of it."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import pyarrow.parquet as pq

from attestrum_engine.manifest.recipe_rules import LAYOUTS
from attestrum_engine.sources.documents import recorded_name
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.layouts.descriptions import broken, require
from attestrum_engine.sources.layouts.unread import unreadable
from attestrum_engine.sources.listing import Listing

MARKS = r"_delta_log/"
LOG = "a Delta table's log"
REMOVED = "not in the Delta table's last version"

_TABLE = re.compile(r"((?:.*/)?)_delta_log/")
_COMMIT = re.compile(r"(\d{20})\.json")
_CHECKPOINT = re.compile(r"(\d{20})\.checkpoint(?:\.\d{10}\.(\d{10}))?\.parquet")
_ACTIONS = ("add", "protocol", "metaData", "sidecar")
# With these, the data files are still plain Parquet. Two of them are looked at further.
_READER_FEATURES = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "vacuumProtocolCheck",
    "variantType",
}
_ADVICE = "Write it out as plain Parquet, from DeltaTable(path).scan() or Spark, and seal that"


def apply(listing: Listing) -> None:
    for table in sorted({found[1] for found in map(_TABLE.match, listing.names()) if found}):
        if listing.seals_from(table):
            _keep_last_version(listing, table)


def _keep_last_version(listing: Listing, table: str) -> None:
    log = f"{table}_delta_log/"
    state = _State(listing, table)
    for file in _history(listing, table, listing.files_in(log)):
        try:
            for action in _actions(file):
                state.update(action, file)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise broken(file, "is not a sound part of a Delta log") from None
    live = state.live_files()

    def is_removed(file: SourceFile) -> bool:
        return (
            file.name.startswith(table) and file.name.endswith(".parquet") and file.name not in live
        )

    listing.drop(LOG, lambda file: file.name.startswith(log), LAYOUTS)
    listing.drop(REMOVED, is_removed, LAYOUTS)
    listing.files = [
        file._replace(layout_fields=live[file.name]) if live.get(file.name) else file
        for file in listing.files
    ]


def _history(listing: Listing, table: str, log: dict[str, SourceFile]) -> list[SourceFile]:
    """The last whole checkpoint, and each commit since."""
    commits, parts = {}, dict[tuple[int, int], list[SourceFile]]()
    for base, file in log.items():
        if found := _COMMIT.fullmatch(base):
            commits[int(found[1])] = file
        elif found := _CHECKPOINT.fullmatch(base):
            parts.setdefault((int(found[1]), int(found[2] or 1)), []).append(file)
    whole = {version: files for (version, count), files in parts.items() if len(files) == count}
    start = max(whole, default=-1)
    later = sorted(version for version in commits if version > start)
    if later != list(range(start + 1, start + 1 + len(later))) or not (whole or later):
        raise unreadable(listing, table, "a Delta table whose log lacks a version", _ADVICE)
    return [*whole.get(start, ()), *(commits[version] for version in later)]


def _actions(file: SourceFile) -> Iterator[dict[str, Any]]:
    with file.open() as raw:
        if file.name.endswith(".json"):
            yield from (json.loads(line) for line in raw if line.strip())
            return
        with file.seekable(raw) as stream:
            checkpoint = pq.ParquetFile(stream)
            columns = [name for name in _ACTIONS if name in checkpoint.schema_arrow.names]
            for batch in checkpoint.iter_batches(1024, columns=columns):
                yield from batch.to_pylist(maps_as_pydicts="lossy")


class _State:
    def __init__(self, listing: Listing, table: str) -> None:
        self._listing, self._table = listing, table
        self._files: dict[tuple[str, str], tuple[dict[str, object], SourceFile]] = {}
        """By path and deletion vector: the partition's values, and the file that added it."""
        self._features: set[str] = set()
        self._maps_columns = False

    def update(self, action: dict[str, Any], file: SourceFile) -> None:
        if add := action.get("add"):
            self._files[_key(add)] = dict(add.get("partitionValues") or {}), file
        if remove := action.get("remove"):
            self._files.pop(_key(remove), None)
        if protocol := action.get("protocol"):
            self._features = set(map(str, protocol.get("readerFeatures") or ()))
        if described := action.get("metaData"):
            mode = (described.get("configuration") or {}).get("delta.columnMapping.mode")
            self._maps_columns = mode not in (None, "none")

    def live_files(self) -> dict[str, dict[str, object]]:
        needs = self._features - _READER_FEATURES
        if self._maps_columns:
            needs.add("column mapping")
        if any(vector for _, vector in self._files):
            needs.add("deletion vectors")
        if any(re.match(r"/|[a-z\d]+:/", path) for path, _ in self._files):
            needs.add("files elsewhere")
        if needs:
            what = f"a Delta table with {' and '.join(sorted(needs))}"
            raise unreadable(self._listing, self._table, what, _ADVICE)
        live = {}
        for (path, _), (partition, added_by) in self._files.items():
            name = self._table + recorded_name(path)
            require(self._listing, name, added_by)
            live[name] = partition
        return live


def _key(action: dict[str, Any]) -> tuple[str, str]:
    vector = action.get("deletionVector")
    identity = f"{vector['pathOrInlineDv']}@{vector.get('offset')}" if vector else ""
    return unquote(action["path"]), identity
