"""From the sources that a user names to the files to read, in order, and the seal's recipe."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.base.remote import urls
from attestrum_engine.base.remote.client import Entry as RemoteEntry
from attestrum_engine.base.remote.client import describe, pinning_commits
from attestrum_engine.manifest.recipe_rules import INDEX_PAGES, Recuts, collecting, refusal
from attestrum_engine.sources.classify import ARCHIVE_FORMATS, classified
from attestrum_engine.sources.corpus_file import (
    CORPUS_FILE,
    Entry,
    Exclusion,
    Header,
    Source,
    parse_corpus_file,
)
from attestrum_engine.sources.documents import recorded_name
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.layouts.arrange import arranged
from attestrum_engine.sources.layouts.hive import with_partitions
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.recipe import recipe_text, require_publishable_globs
from attestrum_engine.sources.skipped import Skipped, counting
from attestrum_engine.sources.trees.local import local_file, local_folder, name_on_disk
from attestrum_engine.sources.trees.node import Node
from attestrum_engine.sources.trees.remote import remote_file, remote_folder
from attestrum_engine.sources.walk import Walk


@dataclass(frozen=True)
class Group:
    """Files that are read with the same options."""

    files: Sequence[SourceFile]
    options: Options
    exclusions: Sequence[Exclusion] = ()

    def is_read_like(self, other: "Group") -> bool:
        return self.options == other.options and self.exclusions == other.exclusions


@dataclass
class Corpus:
    options: Options
    outputs: Collection[Path]
    offline: bool
    is_check: bool
    """Whether the corpus is only compared with a seal, so that no recipe will be written."""
    groups: list[Group] = field(default_factory=list)
    skipped: Skipped = field(default_factory=Skipped)
    corpus_files: list[dict[str, Any]] = field(default_factory=list)
    entries: list[tuple[Entry, Header]] = field(default_factory=list)
    recuts: Recuts = field(default_factory=set)
    _accounted: set[str] = field(default_factory=set)
    """The files and folders of which all is sealed, or counted as skipped."""
    _described_folders: list[str] = field(default_factory=list)
    _describing: set[str] = field(default_factory=set)
    """Where the corpus.toml files are. They are not documents of their own corpus."""

    @property
    def files(self) -> list[SourceFile]:
        return [file for group in self.groups for file in group.files]

    @property
    def recipe(self) -> str:
        return recipe_text(self.options, self.corpus_files)

    def add(self, source: str, *, among_several: bool) -> None:
        is_folder = self._is_folder(source, self.options)
        inner = urls.child(source, CORPUS_FILE)
        name = name_on_disk(urls.base_name(source))
        if self.options.whole_files or not (
            self._exists(inner) if is_folder else name.lower().endswith(".toml")
        ):
            files = self._files(
                source, name if among_several or not is_folder else "", self.options
            )
            self.groups.append(Group(files, self.options))
        else:
            self._add_corpus_file(inner if is_folder else source)
            if is_folder or not urls.is_url(source):  # A web server lists no folders.
                self._described_folders.append(
                    _normal(source if is_folder else urls.parent(source))
                )

    def count_unnamed(self) -> None:
        """Once all sources are added, count what lies beside a corpus.toml and none of them names."""
        named = self._accounted | set(map(_normal, self._describing))
        for folder in self._described_folders:
            Walk(Options(), self.outputs).count_unnamed(_tree(folder), named)
            named.add(folder)

    def _described(self, url: str) -> RemoteEntry:
        if self.offline:
            urls.require_local([url])
        return describe(url)

    def _is_folder(self, location: str, options: Options) -> bool:
        if not urls.is_url(location):
            return os.path.isdir(location)
        entry = self._described(location)
        if entry.is_index_page and not options.whole_files:
            problem = Message(
                f"{urls.shown(location)}: is a web page, and a web server does not list a folder's "
                "files. Name each file, an archive or a corpus.toml, or seal the page itself with ",
                Option("whole_files", True),
                ".",
            )
            raise refusal(INDEX_PAGES, UsageError(problem))
        return entry.is_folder

    def _exists(self, location: str) -> bool:
        try:
            self._file(location, "")
        except UsageError:
            return False
        return True

    def _file(self, location: str, name: str) -> SourceFile:
        return (
            remote_file(self._described(location), name)
            if urls.is_url(location)
            else local_file(location, name)
        )

    def _files(
        self, location: str, name: str, options: Options, pattern: str = ""
    ) -> list[SourceFile]:
        """The file at `location`, called `name`, or the files under it, called `name`/their path."""
        if not self._is_folder(location, options):
            file = self._file(location, name)._replace(is_named=True)
            self._accounted.add(_normal(location))
            return [with_partitions(file if options.whole_files else classified(file, options))]
        if not self.is_check:
            require_publishable_globs(options, location)
        walk = Walk(options, self.outputs, pattern=pattern)
        listing = walk.listing(_tree(location), urls.shown(location), f"{name}/" if name else "")
        listing.files = [file for file in listing.files if file.location not in self._describing]
        files = arranged(listing, options)
        if pattern:  # What it does not match is counted later, unless another source names it.
            self._accounted.update(_normal(file.location) for file in listing.files)
            self._accounted.update(map(_normal, listing.dropped.values()))
        else:
            self._accounted.add(_normal(location))
            listing.count_passed()
        return files

    def _add_corpus_file(self, location: str) -> None:
        file, folder = self._file(location, CORPUS_FILE), urls.parent(location)
        if file.size > limits.SETTINGS_BYTES:
            raise file.fault(f"is larger than the limit of {limits.SETTINGS_BYTES:,} bytes")
        self._describing.add(file.location)
        parsed = parse_corpus_file(file.read(), file.shown)
        try:
            shared = Options(keep=parsed.corpus.keep).over(self.options).checked()
            kept = {name for options in (shared, *parsed.source) for name in options.keep}
            exclusions = [
                Exclusion(one.where, one.reason, tuple(sorted(kept))) for one in parsed.exclude
            ]
            for exclusion in exclusions:
                exclusion.condition()
            entries = [self._entry_file(folder, entry) for entry in parsed.entry]
            self._accounted.update(_normal(file.location) for file in entries)
            self.entries += [(entry, parsed.corpus) for entry in parsed.entry]
            self.groups.append(Group(entries, shared, exclusions))
            for source in parsed.source:
                options = source.over(shared).checked()
                self.groups.append(
                    Group(self._source_files(folder, source, options), options, exclusions)
                )
        except UsageError as error:
            raise UsageError(f"{file.shown}: ", error.message) from None
        sources = [source.given() for source in parsed.source]
        self.corpus_files.append(
            {"corpus": parsed.corpus, "source": sources, "exclude": parsed.exclude}
        )

    def _source_files(self, folder: str, source: Source, options: Options) -> list[SourceFile]:
        written = source.path.replace("\\", "/")
        base, pattern = written, ""
        wild = None if urls.is_web(written) else re.search(r"[^/]*[*?\[{]", written)
        if wild and not os.path.exists(urls.child(folder, written)):
            base, pattern = written[: wild.start()], written[wild.start() :]
        files = self._files(urls.child(folder, base), _recorded_path(base), options, pattern)
        if not files:
            raise UsageError(f"{urls.shown(source.path)} matches no file to seal.")
        return files

    def _entry_file(self, folder: str, entry: Entry) -> SourceFile:
        entry.labels()
        written = entry.source_url.removeprefix("file://").replace("\\", "/")
        file = self._file(urls.child(folder, written), _recorded_path(written))
        return file._replace(labels=dict(entry.written()))


def _tree(folder: str) -> Node:
    return remote_folder(folder) if urls.is_url(folder) else local_folder(folder)


def _normal(location: str) -> str:
    return location.rstrip("/") if urls.is_url(location) else os.path.abspath(location)


def _recorded_path(written: str) -> str:
    """A path in corpus.toml, less anything that says where outside its folder the corpus lay."""
    if urls.is_url(written):
        return recorded_name(urls.base_name(written))
    parts = Path(os.path.normpath(written)).parts
    is_outside = os.path.isabs(written) or parts[:1] == (os.pardir,)
    return recorded_name(
        "/".join(part for part in (parts[-1:] if is_outside else parts) if part != os.pardir)
    )


@pinning_commits()
def gather(
    sources: Sequence[str],
    options: Options,
    outputs: Collection[Path] = (),
    *,
    offline: bool = False,
    is_check: bool = False,
) -> Corpus:
    corpus = Corpus(options.checked(), outputs, offline, is_check)
    with collecting(corpus.recuts), counting(corpus.skipped):
        for source in sources:
            corpus.add(source, among_several=len(sources) > 1)
        corpus.count_unnamed()
    files, named = corpus.files, ", ".join(map(urls.shown, sources))
    if not files:
        reasons = "; ".join(f"{count} {reason}" for reason, count in corpus.skipped.counts.items())
        message = f"{named}: has no files to seal."
        raise UsageError(f"{message} Skipped: {reasons}." if reasons else message)
    if options.content and not any(file.format or file.caption for file in files):
        raise UsageError(
            f"{named}: ",
            Option("content"),
            f" is for records, and {files[0].name} is an ordinary file.",
        )
    may_be_json = ("json_array", *ARCHIVE_FORMATS.values())
    if options.records and not any(file.format in may_be_json for file in files):
        raise UsageError(
            f"{named}: ", Option("records"), f" is for JSON, and no file has {options.records}."
        )
    return corpus
