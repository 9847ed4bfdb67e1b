"""From the sources that a user names to the files to read, in order, and the seal's recipe."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from attestrum_engine import limits
from attestrum_engine.errors import UsageError
from attestrum_engine.files import read_small
from attestrum_engine.sources.canonical import canonical_json
from attestrum_engine.sources.corpus_file import (
    CORPUS_FILE,
    Entry,
    Exclusion,
    Source,
    parse_corpus_file,
)
from attestrum_engine.sources.documents import recorded_name
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.formats import classified
from attestrum_engine.sources.layout import arranged
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.walk import Globs, Skipped, Walk, local_file, name_on_disk

RECIPE_VERSION = 1
UNNAMED = "not named in corpus.toml"


@dataclass(frozen=True)
class Group:
    """Files that are read with the same options."""

    files: Sequence[SourceFile]
    options: Options
    exclusions: Sequence[Exclusion] = ()


@dataclass
class Corpus:
    options: Options
    outputs: Collection[Path]
    groups: list[Group] = field(default_factory=list)
    skipped: Skipped = field(default_factory=Skipped)
    corpus_files: list[dict[str, Any]] = field(default_factory=list)

    @property
    def files(self) -> list[SourceFile]:
        return [file for group in self.groups for file in group.files]

    @property
    def recipe(self) -> str:
        """What shaped the seal, with nothing of where the corpus lay."""
        recipe = {
            "version": RECIPE_VERSION,
            "options": self.options.given(),
            "corpus_files": self.corpus_files or None,
        }
        return canonical_json(msgspec.json.decode(msgspec.json.encode(recipe))).decode()

    def add(self, source: str, *, among_several: bool) -> None:
        inner = os.path.join(source, CORPUS_FILE)
        if self.options.whole_files or not (
            os.path.isfile(inner) or (source.lower().endswith(".toml") and os.path.isfile(source))
        ):
            base = name_on_disk(os.path.basename(os.path.abspath(source)))
            name = base if among_several or not os.path.isdir(source) else ""
            self.groups.append(Group(self._files(source, name, self.options), self.options))
        elif os.path.isdir(source):
            self._add_corpus_file(inner)
            named = {
                os.path.abspath(path) for path in (inner, *(file.location for file in self.files))
            }
            for file in Walk(Options(), self.outputs, Skipped()).files(source):
                if os.path.abspath(file.location) not in named:
                    self.skipped.add(UNNAMED, file.name)
        else:
            self._add_corpus_file(source)

    def _files(self, path: str, name: str, options: Options, pattern: str = "") -> list[SourceFile]:
        """The file at `path`, called `name`, or the files under it, called `name`/their path."""
        if not os.path.isdir(path):
            file = local_file(path, name)
            return [file if options.whole_files else classified(file)]
        listed = Walk(options, self.outputs, Skipped() if pattern else self.skipped).files(path)
        if pattern:
            globs = Globs([pattern], match_hidden=False, anchored=True)
            listed = [file for file in listed if globs.match(file.name)]
        files = arranged(path, listed, options, self.skipped)
        return [file._replace(name=f"{name}/{file.name}") for file in files] if name else files

    def _add_corpus_file(self, path: str) -> None:
        parsed = parse_corpus_file(read_small(path, limits.SETTINGS_BYTES), path)
        folder = os.path.dirname(path) or os.curdir
        try:
            for exclusion in parsed.exclude:
                from attestrum_engine.sealing.exclusions import condition_of

                condition_of(exclusion.where)
            entries = [_entry_file(folder, entry) for entry in parsed.entry]
            self.groups.append(Group(entries, self.options, parsed.exclude))
            for source in parsed.source:
                options = source.over(self.options).checked()
                self.groups.append(
                    Group(self._source_files(folder, source, options), options, parsed.exclude)
                )
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None
        sources = [source.given() for source in parsed.source]
        self.corpus_files.append(
            {"corpus": parsed.corpus, "source": sources, "exclude": parsed.exclude}
        )

    def _source_files(self, folder: str, source: Source, options: Options) -> list[SourceFile]:
        written = source.path.replace("\\", "/")
        base, pattern = written, ""
        if (wild := re.search(r"[^/]*[*?\[{]", written)) and not os.path.exists(
            os.path.join(folder, written)
        ):
            base, pattern = written[: wild.start()], written[wild.start() :]
        files = self._files(os.path.join(folder, base), _recorded_path(base), options, pattern)
        if not files:
            raise UsageError(f"{source.path} matches no file to seal.")
        return files


def _entry_file(folder: str, entry: Entry) -> SourceFile:
    entry.labels()
    written = entry.source_url.removeprefix("file://").replace("\\", "/")
    file = local_file(os.path.join(folder, written), _recorded_path(written))
    return file._replace(labels=dict(entry.written()))


def _recorded_path(written: str) -> str:
    """A path in corpus.toml, less anything that says where outside its folder the corpus lay."""
    parts = Path(os.path.normpath(written)).parts
    is_outside = os.path.isabs(written) or parts[:1] == (os.pardir,)
    return recorded_name(
        "/".join(part for part in (parts[-1:] if is_outside else parts) if part != os.pardir)
    )


def gather(sources: Sequence[str], options: Options, outputs: Collection[Path] = ()) -> Corpus:
    corpus = Corpus(options.checked(), outputs)
    for source in sources:
        corpus.add(source, among_several=len(sources) > 1)
    files = corpus.files
    if not files:
        reasons = "; ".join(f"{count} {reason}" for reason, count in corpus.skipped.counts.items())
        raise UsageError(
            f"{', '.join(sources)}: has no files to seal." + f" Skipped: {reasons}." * bool(reasons)
        )
    if options.content and not any(file.format for file in files):
        raise UsageError(
            f"{', '.join(sources)}: --content is for records, and {files[0].name} is an ordinary file."
        )
    return corpus
