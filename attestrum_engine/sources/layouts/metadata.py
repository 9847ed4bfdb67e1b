"""A metadata file, as Hugging Face's image and audio folders have: labels and captions by file."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from attestrum_engine.base.errors import AttestrumError, UsageError
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.labels.fields import ONLY_BESIDE, fields_read, label_fields
from attestrum_engine.manifest.recipe_rules import ALL_CONTENT, CAPTIONS, LAYOUTS, recut, refusal
from attestrum_engine.manifest.schema import SIGNALS
from attestrum_engine.manifest.signals import refusals
from attestrum_engine.sources.candidates import companions, has_any
from attestrum_engine.sources.canonical import canonical_json
from attestrum_engine.sources.classify import classified
from attestrum_engine.sources.documents import Item, from_items, recorded_name
from attestrum_engine.sources.file import Caption, SourceFile
from attestrum_engine.sources.formats import record_blocks
from attestrum_engine.sources.kept import KEPT, found_in
from attestrum_engine.sources.labelling.labeller import label
from attestrum_engine.sources.labelling.own_labels import LabelCounts
from attestrum_engine.sources.labelling.relabelled import Relabelled
from attestrum_engine.sources.layouts.descriptions import broken
from attestrum_engine.sources.layouts.sidecars import OF_ONE_FILE
from attestrum_engine.sources.listing import EXCLUDED, Listing, base_of, folder_of
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import Records, folded
from attestrum_engine.sources.skipped import left_out

MARKS = r"(?i:metadata\.(?:jsonl|csv|parquet))$"
LABEL_FILE = "labels for the files beside it"
NO_SUCH_FILE = "metadata for no such file"
CAPTION_FIELDS = (
    *("text", "content", "caption", "captions", "prompt", "messages", "conversations"),
    *("transcription", "raw_transcription", "transcript", "sentence", "normalized_text"),
    "ground_truth",
)

_IS_METADATA = re.compile(rf"(?:^|/){MARKS}").search
_FILE_FIELD = re.compile(r"(.*_)?file_names?")
_USUAL_FILE_FIELDS = ("file_name", "file_names", "image_file_name", "audio_file_name")

Fields = dict[str, object]
Captions = dict[str, list[tuple[Caption, bytes]]]
"""By the name of their file."""


@dataclass
class Metadata:
    names: set[str] = field(default_factory=set)
    """The files that have a row."""
    is_dataset: bool = False
    """Whether a metadata file is among the chosen files, so that a README is the dataset's."""
    captions: Captions = field(default_factory=dict)

    def with_captions(self, listing: Listing) -> Iterator[SourceFile]:
        """Each caption follows its file, and has its labels."""
        for file in listing.files:
            yield file
            for caption, content in self.captions.get(file.name, ()):
                name = f"{file.name}#{caption.field}"
                recut(CAPTIONS, listing.prefix + name)
                yield file._replace(
                    name=name,
                    size=len(content),
                    content=content,
                    caption=caption,
                    labels=_but_media_type(file.labels),
                    layout_fields=_but_media_type(file.layout_fields),
                )


def _but_media_type(fields: Fields | None) -> Fields:
    return {path: value for path, value in (fields or {}).items() if path not in OF_ONE_FILE}


def apply(listing: Listing, options: Options) -> Metadata:
    described, chosen = Metadata(), {file.name for file in listing.files}
    excluded = {one.name for one in listing.passed if one.reason == EXCLUDED}
    labels: dict[str, Fields] = {}
    new_labels: dict[str, Fields] = {}  # Those that recipe 1 did not read.
    label_files = set()
    for name in sorted(filter(_IS_METADATA, listing.names())):
        file = listing.get(name) if listing.seals_from(folder_of(name)) else None
        table = file and _MetadataFile.of(file, listing, options, is_chosen=name in chosen)
        if not table:
            continue
        is_new = name not in chosen or table.file_fields != ["file_name"]
        wants_captions = not options.whole_files and name not in excluded
        table.read(new_labels if is_new else labels, described.captions if wants_captions else None)
        described.is_dataset |= name in chosen
        label_files.add(name)
        if name not in chosen and name not in excluded and not options.whole_files:
            left_out().add(LABEL_FILE, listing.prefix + name)
            listing.dropped[name] = table.file.location
    if not options.whole_files:
        listing.drop(LABEL_FILE, lambda file: file.name in label_files, None)
    described.names = {*labels, *new_labels}
    listing.files = [
        file._replace(labels=labels.get(file.name, {}), layout_fields=new_labels.get(file.name))
        if file.name in described.names
        else file
        for file in listing.files
    ]
    return described


class _MetadataFile:
    def __init__(self, file: SourceFile, listing: Listing, options: Options, names: list[str]):
        self.file, self._listing, self._options = file, listing, options
        self.file_fields = [name for name in map(folded, names) if _FILE_FIELD.fullmatch(name)]
        if "file_name" in self.file_fields:
            self.file_fields = ["file_name"]
        self._caption_fields = options.content or CAPTION_FIELDS
        self._companions = companions(names, options)
        self._values: dict[str, str] = {}  # One copy of a licence's text, however many rows.

    @classmethod
    def of(
        cls, file: SourceFile, listing: Listing, options: Options, is_chosen: bool
    ) -> "_MetadataFile | None":
        """None if this is a shard or another file that only has the name of a metadata file."""
        file = classified(file, Options())
        try:
            first = next(_records(file, _USUAL_FILE_FIELDS, options), None)
        except UsageError:  # A CSV file whose header names no file.
            return None
        except AttestrumError as error:
            raise (error if is_chosen else refusal(LAYOUTS, error)) from None
        if first is None:
            return None
        table = cls(file, listing, options, list(first.names))
        if table.file_fields == ["file_name"]:
            return table if first.text("file_name") is not None else None
        if not table.file_fields:
            return None
        # Such a name may as well be a shard's note of where its text came from.
        first = next(_records(file, tuple(table.file_fields), options))
        named = (name for names in table._names(first) for name in names)
        return table if any(map(listing.may_hold, named)) else None

    def read(self, labels: dict[str, Fields], captions: Captions | None) -> None:
        caption_fields = self._caption_fields if captions is not None else ()
        number = 0
        may_ask = captions is not None and not self._options.content
        wanted = (*self.file_fields, *caption_fields, *(self._companions if may_ask else ()))
        for records in _records(self.file, wanted, self._options):
            if may_ask:
                self._refuse_companions(records)
            if not self._options.whole_files:
                left_out().add_fields(self._other_fields(records, caption_fields))
            texts = {path: records.values(path) for path in caption_fields}
            unmatched = []
            for row, (names, fields) in enumerate(
                zip(self._names(records), self._fields(records, caption_fields), strict=True)
            ):
                number += 1
                if not names:
                    raise self.file.fault(f"record {number}: has no file_name")
                for name in names:
                    if labels.setdefault(name, fields) != fields:
                        raise self.file.fault(f"gives {name} two different sets of labels")
                    if not self._listing.may_hold(name):
                        unmatched.append(Item(b"", name, fields))
                if captions is not None:
                    for path, values in texts.items():
                        if values and (found := self._captions(path, values[row], number)):
                            captions.setdefault(names[0], []).extend(found)
            self._count(unmatched)

    def _refuse_companions(self, records: Records) -> None:
        """A question about an image and its answer are trained on as a caption is."""
        unclear = [
            name
            for name in companions(records.names, self._options)
            if folded(name) not in CAPTION_FIELDS and has_any(records.values(name))
        ]
        if unclear:
            fields = [*filter(records.has, CAPTION_FIELDS), *unclear]
            problem = Message(
                f"{self.file.shown}: {', '.join(unclear)} may be trained on. Name the fields to "
                "seal, as in ",
                Option("content", tuple(fields)),
                ", or seal none with ",
                Option("exclude", (base_of(self.file.name),)),
                ".",
            )
            raise refusal(ALL_CONTENT, UsageError(problem))

    def _names(self, records: Records) -> Iterator[list[str]]:
        """The files of each record."""
        folder = folder_of(self.file.name)
        columns: list[list[Any]] = []
        for path in self.file_fields:
            if path.endswith("s"):
                columns.append(records.values(path) or [None] * len(records))
            else:
                text = records.text(path)
                columns.append([None] * len(records) if text is None else text.to_pylist())
        for values in zip(*columns, strict=True):
            written = (one for value in values for one in _listed(value) if one)
            paths = (recorded_name(str(one).replace("\\", "/")) for one in written)
            yield [posixpath.normpath(posixpath.join(folder, path)) for path in paths]

    def _fields(self, records: Records, content: tuple[str, ...]) -> Iterator[Fields]:
        paths = [path for path in fields_read(self._options.map) if path not in content]
        texts = {path: records.text(path) for path in paths}
        columns = {path: text.to_pylist() for path, text in texts.items() if text is not None}
        kept = found_in(records, self._options.keep)
        for row in range(len(records)):
            fields: Fields = {
                path: self._values.setdefault(value, value)
                for path, column in columns.items()
                if (value := column[row]) is not None
            }
            yield fields | {KEPT: next(kept)} if self._options.keep else fields

    def _captions(self, path: str, value: object, number: int) -> list[tuple[Caption, bytes]]:
        """One for each string, or one for a nested value."""
        try:
            if all(isinstance(one, str) or one is None for one in _listed(value)):
                caption = Caption(path, "text/plain")
                return [(caption, one.encode()) for one in _listed(value) if one]
            if value != value:  # Tools write NaN for a missing value.
                return []
            return [(Caption(path, "application/json"), canonical_json(value))]
        except ValueError:
            problem = f"record {number}: {path} can't be written as UTF-8 or RFC 8785 JSON"
            raise refusal(CAPTIONS, self.file.fault(problem)) from None

    def _other_fields(self, records: Records, content: tuple[str, ...]) -> list[str]:
        alone = {name for name, beside in ONLY_BESIDE.items() if not records.has(beside)}
        unread = alone.difference(self._options.map.values())
        used = {*self.file_fields, *content, *label_fields(self._options.map)}
        return records.other_fields([*(used - unread), *self._options.keep])

    def _count(self, unmatched: list[Item]) -> None:
        """A slip in a name must not turn a file that was to be left out into one that is used."""
        if not unmatched:
            return
        try:
            [documents] = from_items(unmatched)
            options = Options(map=self._options.map)
            columns = label(documents, options, LabelCounts(), Relabelled(LAYOUTS.since))
        except AttestrumError as error:
            raise broken(self.file, error.message.without_full_stop()) from None
        signals = [columns.get(one.name, pa.nulls(len(unmatched), one.type)) for one in SIGNALS]
        refused = refusals(pa.StructArray.from_arrays(signals, SIGNALS.names))
        included = columns.get("included", pa.nulls(len(unmatched))).to_pylist()
        for item, is_refused, is_included in zip(unmatched, refused, included, strict=True):
            if is_refused or is_included is False:
                verb = "opts out" if is_refused else "excludes"
                problem = (
                    f"{verb} {item.place}, but there is no such file. Correct or remove that row"
                )
                raise broken(self.file, problem)
            left_out().add_records(NO_SUCH_FILE, self._listing.prefix + item.place)


def _records(file: SourceFile, wanted: tuple[str, ...], options: Options) -> Iterator[Records]:
    with file.open() as raw:
        for block in record_blocks(
            file, raw, Options(content=wanted, map=options.map, keep=options.keep, no_header=False)
        ):
            yield from block.load()


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
