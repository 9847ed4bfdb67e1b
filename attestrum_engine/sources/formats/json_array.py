"""A .json file: an array of records, JSON Lines under another name, or one ordinary document.

With `--records`, the arrays lie inside objects, in a .json file or on each line of JSON Lines.
"""

import codecs
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError, UsageError
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.manifest.recipe_rules import NAMED_JSON, recut, refusal
from attestrum_engine.sources.candidates import CANDIDATES
from attestrum_engine.sources.documents import grouped
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.formats import RecordBlock
from attestrum_engine.sources.formats.json_cursor import JsonCursor
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import DictRecords, folded
from attestrum_engine.sources.skipped import MOST_FIELDS, left_out

_MOST_OFFERS = 5
_MOST_NAMES_SEARCHED = 10_000

SizedRecord = tuple[dict[str, Any], int]


def json_format(file: SourceFile, options: Options) -> str | None:
    """The module that reads a .json file, or None if it is one ordinary document."""
    with file.open() as raw, file.decompressed(raw) as stream:
        start = _next_filled(stream).removeprefix(codecs.BOM_UTF8).lstrip() or _next_filled(stream)
        if start.startswith(b"["):
            return "json_array"
        if start.startswith(b"{") and not start.endswith(b"\n") and not options.records:
            start += stream.readline(limits.RECORD_BYTES)
        following = _next_filled(stream)
    if options.records:
        return "json_array" if file.is_named or _leads_to(file, options.records) else None
    if not start.startswith(b"{") or not (file.compression or following or file.is_named):
        return _ordinary(file)
    names = _names_in(start)
    if following:
        # A second brace that can't belong to the first object means lines, though the first is broken.
        is_second = following.startswith(b"{") and not start.rstrip().endswith((b"[", b":", b","))
        return "json_lines" if is_second or names is not None else _ordinary(file)
    if names is None:
        return _ordinary(file)
    if not file.is_named:
        return "json_lines"
    if not any(
        _rest(path, name) is not None for path in options.content or CANDIDATES for name in names
    ):
        return _ordinary(file)
    if not file.compression:
        recut(NAMED_JSON, file.name)
    return "json_lines"


def _next_filled(stream: Stream) -> bytes:
    while (line := stream.readline(1 << 16)).isspace():
        pass
    return line.lstrip()


def _names_in(line: bytes) -> list[str] | None:
    """The members of the object on this line, if it is a whole one."""
    with suppress(ValueError, RecursionError):
        return list(msgspec.json.decode(line, type=dict[str, msgspec.Raw]))
    with suppress(ValueError, RecursionError):  # The json module also takes NaN.
        return list(json.loads(line.decode(errors="replace"), object_pairs_hook=_only_names))
    return None


def _only_names(members: list[tuple[str, Any]]) -> list[str]:
    return [name for name, _ in members]


def _ordinary(file: SourceFile) -> str | None:
    """In a folder it is a document like any other. Whoever names it may have meant its records."""
    if not file.is_named:
        return None
    advice = Message("Seal it as one document with ", Option("whole_files", True), ".")
    try:
        with file.open() as raw, file.decompressed(raw) as stream:
            cursor = JsonCursor(file, stream)
            is_object = cursor.peek() == "{"
            paths = _arrays_in(cursor) if is_object else []
    except InputError as error:
        raise refusal(NAMED_JSON, error) from None
    if paths:
        offers = Message.joined(" or ", (Option("records", path) for path in paths))
        advice = Message(
            "Read the array inside it with ",
            offers,
            ", or seal it as one document with ",
            Option("whole_files", True),
            ".",
        )
    problem = (
        "is one object, not an array of records" if is_object else "does not start with [ or {"
    )
    raise refusal(NAMED_JSON, UsageError(f"{file.shown}: {problem}. ", advice))


def _arrays_in(cursor: JsonCursor) -> list[str]:
    """The paths of the longest arrays that could hold records."""
    sizes: dict[str, int] = {}

    def search(above: str) -> None:
        for name in cursor.members():
            mark = cursor.peek()
            if mark == "{":
                search(f"{above}{name}.")
            elif mark == "[" and len(sizes) < _MOST_NAMES_SEARCHED:
                sizes[above + name] = sum(
                    cursor.last_length
                    for _ in cursor.elements()
                    if isinstance(cursor.value(), dict | str)
                )
            else:
                cursor.skip()

    search("")
    return sorted(filter(sizes.get, sizes), key=lambda path: -sizes[path])[:_MOST_OFFERS]


def _leads_to(file: SourceFile, path: str) -> bool:
    with file.open() as raw, file.decompressed(raw) as stream:
        cursor = JsonCursor(file, stream)
        for name in cursor.members() if cursor.peek() == "{" else ():
            if _rest(path, name) is not None:
                return True
            cursor.skip()
    return False


def _rest(path: str, name: str) -> str | None:
    """What is left of a dotted path below the member `name`, or None if it does not go there."""
    path, name = folded(path), folded(name)
    if path == name:
        return ""
    return path[len(name) + 1 :] if path.startswith(f"{name}.") else None


def records(file: SourceFile, raw: Stream, options: Options, sharers: int) -> Iterator[RecordBlock]:
    done = 0
    with file.decompressed(raw) as stream:
        cursor = JsonCursor(file, stream)
        found = _wrapped(file, cursor, options.records) if options.records else _bare(cursor)
        for group in grouped(found, lambda pair: pair[1]):
            block = DictRecords([record for record, _ in group])
            yield RecordBlock(partial(list, [block]), done, raw.tell())
            done += len(block)
            group[-1][0].clear()  # It may be large, and the next may have to wait for its turn.


def _bare(cursor: JsonCursor) -> Iterator[SizedRecord]:
    yield from _array(cursor)
    if mark := cursor.peek():
        raise cursor.fault(f"found {mark} where the end of the file should be")


def _array(cursor: JsonCursor) -> Iterator[SizedRecord]:
    """Each element, and its length. A string stands for a record with only a `text`."""
    for _ in cursor.elements():
        cursor.expect('{"')
        element = cursor.value()
        yield {"text": element} if type(element) is str else element, cursor.last_length
        cursor.record += 1


def _wrapped(file: SourceFile, cursor: JsonCursor, path: str) -> Iterator[SizedRecord]:
    """The records at `path`, which passes through every element of the arrays on its way."""
    beside: set[str] = set()

    def below(above: str, rest: str) -> Iterator[SizedRecord]:
        mark = cursor.peek()
        if not mark:
            raise file.fault(f"is cut off at record {cursor.record}")
        if mark == "[" and not rest:
            yield from _array(cursor)
        elif mark == "[":
            for _ in cursor.elements():
                yield from below(above, rest)
        elif mark == "{" and rest:
            names: list[str] = []
            is_found = False
            for name in cursor.members():
                if (further := _rest(rest, name)) is not None:
                    is_found = True
                    yield from below(f"{above}{name}.", further)
                    continue
                cursor.skip()
                if len(names) < MOST_FIELDS:
                    names.append(above + name)
            if not is_found:
                raise no_array(
                    f"There is no {above}{rest} beside {', '.join(names[:40]) or 'anything'}"
                )
            if len(beside) < MOST_FIELDS:
                beside.update(names)
        else:
            raise no_array(f"{above.rstrip('.') or 'The file'} is another kind of value")

    def no_array(reason: str) -> UsageError:
        where = f" after record {cursor.record - 1}" if cursor.record > 1 else ""
        return UsageError(
            f"{file.shown}: ", Option("records"), f" {path} leads to no array{where}. {reason}."
        )

    while cursor.peek():
        yield from below("", path)
    left_out().add_fields(beside)
