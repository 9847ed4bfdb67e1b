"""The files to seal in an archive: those of the folder that it unpacks to, in the archive's order.

A tar has no list of its members, and making one takes a pass of its own. So a tar is streamed for
as long as its members can be judged one sample at a time, as a WebDataset's can.
"""

from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from hashlib import blake2b
from importlib import import_module
from typing import NamedTuple, cast

import msgspec
import numpy as np

from attestrum_engine.base import limits
from attestrum_engine.base.errors import AttestrumError
from attestrum_engine.manifest.recipe_rules import (
    MEMBERS_AS_FILES,
    SHARDS_IN_ARCHIVES,
    collecting,
    recut,
    refusal,
    rule_behind,
)
from attestrum_engine.sources.classify import classified, format_by_name
from attestrum_engine.sources.file import Member, SourceFile
from attestrum_engine.sources.globs import Globs
from attestrum_engine.sources.layouts import hive, sidecars
from attestrum_engine.sources.layouts.arrange import arranged, shows_layout
from attestrum_engine.sources.listing import BY_GLOBS, base_of, folder_of, folders_above
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.skipped import left_out
from attestrum_engine.sources.trees.archive import ArchiveTree, Kind, MemberHeader, Reader
from attestrum_engine.sources.walk import Walk, depends_on_siblings, names_hidden

_MOST_IN_SAMPLE = 1000
_is_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class NeedsListing(Exception):
    """A tar can't be streamed after all. Forget what it gave, and read it with `may_stream` off."""


class _Choice(Enum):
    SEALED = auto()
    ONLY_IN_SAMPLE = auto()
    """The globs leave it out, but it may still label the others of its sample."""
    PASSED_OVER = auto()


class _Read(NamedTuple):
    """A member of a streamed tar."""

    header: MemberHeader
    content: bytes
    is_chosen: bool


class OpenArchive(NamedTuple):
    files: Iterable[SourceFile]
    options: Options
    """To read the files with."""
    bytes_read: Callable[[], int]


@contextmanager
def opened(archive: SourceFile, options: Options, *, may_stream: bool) -> Iterator[OpenArchive]:
    if _is_included(archive, options):
        options = msgspec.structs.replace(options, include=())
    elif options.include:
        recut(MEMBERS_AS_FILES, archive.name)
    walk = Walk(options, glob_prefix=archive.glob_prefix)
    reader: Reader
    with import_module(f"attestrum_engine.sources.trees.{archive.format}").opened(
        archive
    ) as reader:
        files: Iterable[SourceFile]
        if may_stream and archive.format == "tar":
            files = _Stream(archive, walk, options).files(reader.headers())
        else:
            files = _listed(archive, list(reader.headers()), walk, options)
        yield OpenArchive(files, options, reader.bytes_read)


def _is_included(archive: SourceFile, options: Options) -> bool:
    """Whether --include matches the archive itself, and so all that it holds."""
    name = archive.glob_prefix.removesuffix("/") or base_of(archive.name)
    return not names_hidden(options) and Globs(options.include, match_hidden=False).match(name)


def _listed(
    archive: SourceFile, headers: list[MemberHeader], walk: Walk, options: Options
) -> list[SourceFile]:
    tree = ArchiveTree(archive, headers)
    try:
        with collecting(set()):  # The manifest's rows go by archive, not by member.
            listing = walk.listing(tree.root, archive.shown, f"{archive.name}/")
            files = arranged(listing, options, glob_prefix=archive.glob_prefix, is_archive=True)
    except AttestrumError as error:
        raise (error if rule_behind(error) else refusal(SHARDS_IN_ARCHIVES, error)) from None
    listing.count_passed()

    positions, position = [], 0
    for file in files:
        if not file.caption:  # A caption stays behind its file.
            position = cast(Member, file.content).position
        if not file.format:
            _require_small(archive, file.name.removeprefix(listing.prefix), file.size)
        positions.append(position)
    regular = [header.content.position for header in headers if header.kind is Kind.FILE]
    if any(file.format for file in files):
        recut(SHARDS_IN_ARCHIVES, archive.name)
    elif sorted(positions) != regular or any(file.caption for file in files):
        recut(MEMBERS_AS_FILES, archive.name)
    order = sorted(range(len(files)), key=positions.__getitem__)
    # Recipe 1 read no metadata file in an archive.
    return [_with_new_labels(files[index]) for index in order]


def _with_new_labels(file: SourceFile) -> SourceFile:
    if not file.labels:
        return file
    return file._replace(labels={}, layout_fields={**(file.layout_fields or {}), **file.labels})


def _require_small(archive: SourceFile, name: str, size: int) -> None:
    if size > limits.RECORD_BYTES:
        raise archive.too_large(f"the member {name}")


class _Stream:
    """Gives what `_listed` would, in one pass and flat memory, or raises `NeedsListing`."""

    def __init__(self, archive: SourceFile, walk: Walk, options: Options) -> None:
        self._archive, self._walk, self._options = archive, walk, options
        self._shown, self._prefix = f"{archive.shown}/", f"{archive.name}/"
        self._folder = ""
        self._folder_skipped: tuple[str, str] | None = None
        self._keys = array("Q")
        self._has_json = False

    def files(self, headers: Iterable[MemberHeader]) -> Iterator[SourceFile]:
        key, held = None, 0
        sample: list[_Read] = []
        for header in headers:
            choice = self._choice(header)
            if choice is _Choice.PASSED_OVER:
                continue
            is_chosen = choice is _Choice.SEALED
            next_key = sidecars.sample_key(header.name)
            if next_key != key or held > limits.RECORD_BYTES or len(sample) > _MOST_IN_SAMPLE:
                yield from self._files_of(sample)
                key, held, sample = next_key, 0, []
                digest = blake2b(next_key.encode(), digest_size=8).digest()
                self._keys.frombytes(digest)
            content = b""
            if header.name.endswith(".json"):
                self._has_json = True
                if header.size > limits.SIDECAR_BYTES:
                    raise NeedsListing
                content = header.content.read()
            elif is_chosen:
                _require_small(self._archive, header.name, header.size)
                content = header.content.read()
            sample.append(_Read(header, content, is_chosen))
            held += len(content)
        yield from self._files_of(sample)
        if self._has_json and not np.diff(np.sort(self._keys)).all():
            raise NeedsListing  # A sample lies in several places, so a sidecar may have been missed.

    def _choice(self, header: MemberHeader) -> _Choice:
        name = header.name
        if header.kind is not Kind.FILE or shows_layout(name) or depends_on_siblings(name):
            raise NeedsListing
        if skipped := self._skipped_folder(folder_of(name)):
            self._skip(*skipped)
            return _Choice.PASSED_OVER
        reason = self._walk.reason_to_skip(name)
        if reason and reason not in BY_GLOBS:
            self._skip(reason, name)
            return _Choice.PASSED_OVER
        kind = format_by_name(name)[0]
        if kind and not name.endswith(".json") and (not reason or kind in ("tar", "zip")):
            raise NeedsListing
        if reason:
            self._skip(reason, name)
            return _Choice.ONLY_IN_SAMPLE
        return _Choice.SEALED

    def _skipped_folder(self, folder: str) -> tuple[str, str] | None:
        if folder != self._folder:
            self._folder, self._folder_skipped = folder, None
            for above in filter(None, folders_above(folder)):
                if reason := self._walk.reason_to_skip(above[:-1], is_folder=True):
                    self._folder_skipped = reason, above
                    break
        return self._folder_skipped

    def _skip(self, reason: str, name: str) -> None:
        left_out().add(reason, self._prefix + name)
        recut(MEMBERS_AS_FILES, self._archive.name)

    def _files_of(self, sample: list[_Read]) -> list[SourceFile]:
        if len(sample) == 1 and not sample[0].header.name.endswith(".json"):
            header, content, is_chosen = sample[0]
            return [self._file(header, content)] if is_chosen else []
        jsons = {
            header.name: self._file(header, content)
            for header, content, _ in sample
            if header.name.endswith(".json")
        }
        pairs = sidecars.pairs([header.name for header, _, _ in sample]) if jsons else {}
        has_media = bool(jsons) and any(
            is_chosen and header.name in pairs and sidecars.is_media(header.name)
            for header, _, is_chosen in sample
        )
        files = []
        for header, content, is_chosen in sample:
            if not is_chosen:
                continue
            file = self._file(header, content, jsons.get(pairs.get(header.name, "")))
            if header.name in jsons and not (has_media and len(jsons) == 1):
                self._require_ordinary(file, content)
            files.append(file)
        return files

    def _file(
        self, header: MemberHeader, content: bytes, sidecar: SourceFile | None = None
    ) -> SourceFile:
        location, name = self._shown + header.name, self._prefix + header.name
        file = SourceFile(location, name, header.size, 0, content=content, sidecar=sidecar)
        return hive.with_partitions(file)

    def _require_ordinary(self, file: SourceFile, content: bytes) -> None:
        if not self._options.records:
            with suppress(msgspec.DecodeError, ValueError, RecursionError):
                _is_object(content)  # One object, which is quicker to tell than any other case.
                return
        if classified(file, self._options).format:
            raise NeedsListing
