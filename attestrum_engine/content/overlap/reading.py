"""A file's probes, each as its text fields. Records come from the readers that a seal uses."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice, takewhile

from attestrum_engine.base import limits
from attestrum_engine.base.errors import AttestrumError, InputError, UsageError
from attestrum_engine.base.messages import Option
from attestrum_engine.content.overlap.files import ProbeFile, probe_files
from attestrum_engine.content.overlap.paragraphs import NoText, paragraphs
from attestrum_engine.sources import archives, formats
from attestrum_engine.sources.classify import ARCHIVE_FORMATS, classified, format_by_name
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.formats.json_cursor import JsonCursor
from attestrum_engine.sources.options import EveryField, Options
from attestrum_engine.sources.skipped import Skipped, counting, left_out

Probe = list[str]

_OPTIONS = EveryField()
_UNFINISHED_SENTENCE = re.compile(r"(?<=\.) (?!.*\. ).*\Z", re.DOTALL)


def probe_texts(file: ProbeFile, numbers: Sequence[int]) -> dict[int, list[str]]:
    """The fields of a file's probes of these numbers, which count from 1."""
    if not numbers:
        return {}
    if probe_files([file.source.location])[0].blake3 != file.blake3:
        raise file.source.fault("has changed since its probes were read")
    wanted = set(numbers)
    with closing(probes_in(file.source)) as probes:
        numbered = enumerate(islice(probes, max(wanted)), 1)
        return {number: fields for number, fields in numbered if number in wanted}


def size_of(probe: Probe) -> int:
    """In characters, with one more after each field, so that empty fields count too."""
    return sum(map(len, probe)) + len(probe)


def probes_in(file: SourceFile) -> Generator[Probe, None, None]:
    try:
        yield from _probes(_classified(file), 0)
    except AttestrumError as error:
        raise _without_seal_options(error) from None


def _classified(file: SourceFile) -> SourceFile:
    with suppress(UsageError):  # It is one JSON object, of which a seal would ask what to take.
        return classified(file._replace(is_named=True), _OPTIONS)
    return file


def _probes(file: SourceFile, depth: int) -> Iterator[Probe]:
    if file.format in ARCHIVE_FORMATS.values():
        return _of_archive(file, depth)
    if file.format in formats.ITEM_FORMATS.values():
        return _of_crawl(file)
    if file.format:
        return _of_records(file, _options_for(file))
    kind, compression = format_by_name(file.name)
    file = file._replace(compression=compression)
    if kind == "json_array":
        return _of_object(file)
    return ([paragraph] for paragraph in paragraphs(file))


def _of_records(file: SourceFile, options: Options) -> Iterator[Probe]:
    with file.open() as raw:
        for block in formats.record_blocks(file, raw, options):
            for records in block.load():
                yield from map(_texts_in, records.with_text())


def _options_for(file: SourceFile) -> Options:
    """Many TSV files take quotation marks for plain text. Only the rows' widths can tell."""
    if file.format == "delimited" and ".tsv" in file.name.lower():
        for options in _OPTIONS, EveryField(quoting="none"), EveryField(quoting="double"):
            with suppress(InputError, UsageError), file.open() as raw, counting(Skipped()):
                for _ in formats.record_blocks(file, raw, options):
                    pass
                return options
    return _OPTIONS


def _of_archive(archive: SourceFile, depth: int) -> Iterator[Probe]:
    if depth >= limits.ARCHIVE_DEPTH:
        raise archive.fault(f"is past the limit of {depth} archives within each other")
    with archives.opened(archive, _OPTIONS, may_stream=False) as contents:
        for member in contents.files:
            try:
                yield from _probes(member, depth + 1)
            except NoText:
                left_out().add("with no text", member.name)


def _of_crawl(file: SourceFile) -> Iterator[Probe]:
    for block in formats.blocks(file, _OPTIONS, 1):
        for documents in block.load():
            yield from map(_texts_in, documents.contents)


def _of_object(file: SourceFile) -> Iterator[Probe]:
    with file.open() as raw, file.decompressed(raw) as stream:
        cursor = JsonCursor(file, stream)
        try:
            while cursor.peek():
                yield from _within_object(file, cursor, is_outermost=True)
        except RecursionError:
            raise file.fault("is nested too deeply") from None


def _within_object(file: SourceFile, cursor: JsonCursor, *, is_outermost: bool) -> Iterator[Probe]:
    """Each record of its arrays, and then all else that it says as one more."""
    rest: Probe = []
    size = 0

    def add_to_rest(value: object) -> None:
        nonlocal size
        rest.extend(texts := _texts_in(value))
        size += size_of(texts)
        if size > limits.PROBE_CHARACTERS + 1:
            raise file.fault(
                f"has over {limits.PROBE_CHARACTERS:,} characters of text outside its arrays of "
                "records, which is the limit for one probe"
            )

    for _ in cursor.members():
        mark = cursor.peek()
        if mark == "{":
            yield from _within_object(file, cursor, is_outermost=False)
        elif mark == "[":
            for _ in cursor.elements():
                element = cursor.value()
                if type(element) is dict or (is_outermost and type(element) in (str, list)):
                    yield _texts_in(element)
                    cursor.record += 1
                else:
                    add_to_rest(element)
        else:
            add_to_rest(cursor.value())
    if rest:
        yield rest


def _texts_in(record: object) -> Probe:
    """At any depth, and in order. Bytes are text if they are UTF-8."""
    texts, pending = [], [record]
    while pending:
        value = pending.pop()
        if type(value) is str:
            texts.append(value)
        elif type(value) is dict:
            pending += reversed(value.values())
        elif type(value) is list:
            pending += reversed(value)
        elif type(value) is bytes:
            with suppress(UnicodeDecodeError):
                texts.append(value.decode())
    return texts


def _without_seal_options(error: AttestrumError) -> AttestrumError:
    """The readers' advice can name options that only a seal has."""
    parts = error.message.parts
    plain = list(takewhile(lambda part: not isinstance(part, Option), parts))
    if len(plain) == len(parts) or not isinstance(error, InputError | UsageError):
        return error
    return type(error)(_UNFINISHED_SENTENCE.sub("", "".join(map(str, plain))))
