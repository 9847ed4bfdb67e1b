"""Which fields of a record are its content. Where more than one could be, the user is asked."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import pyarrow as pa

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.labels.fields import fields_read
from attestrum_engine.manifest.recipe_rules import ALL_CONTENT, refusal
from attestrum_engine.sources.arrow_values import holds_binary, is_binary, may_hold_text
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.options import EveryField, Options
from attestrum_engine.sources.records import Records, folded

_CHATS = ("messages", "conversations")
CANDIDATES = ("text", "content", "raw_content", *_CHATS)

# Alone, none of these is plainly the content. Beside it, each may be the other half of an example.
_COMPANION = re.compile(
    r"(?!(is|has|n|num|min|max)_)(.*_)?"
    r"(output|response|answer|completion|prompt|chosen|rejected|caption|instruction|input|question"
    r"|solution|reply|replies|transcript|transcription|translation|summary|summaries|rationale"
    r"|reasoning|explanation)s?(_text|_[a-z]|_?\d+)?"
    r"|targets?(_text)?|context|query|choices|sentence"
)
_PART_OF_CHAT = re.compile(r"system|tools|functions|(image|audio|video)s?")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


def companions(names: Sequence[str], options: Options) -> list[str]:
    is_chat = not set(_CHATS).isdisjoint(map(folded, names))
    labels = set(map(folded, options.map.values()))
    return [name for name in names if _is_companion(name, is_chat) and folded(name) not in labels]


@lru_cache(maxsize=1 << 12)
def _is_companion(name: str, is_chat: bool) -> bool:
    words = folded(_WORD_START.sub("_", name))
    return bool(_COMPANION.fullmatch(words) or (is_chat and _PART_OF_CHAT.fullmatch(words)))


def optional_fields(chosen: Sequence[str], options: Options) -> list[str]:
    """Beside the content itself, a record may lack these: not every chat has `tools`."""
    has_content = not set(CANDIDATES).isdisjoint(map(folded, chosen))
    return companions(chosen, options) if has_content else []


def columns_to_read(schema: pa.Schema, options: Options) -> list[str]:
    if isinstance(options, EveryField):
        return [field.name for field in schema if may_hold_text(field.type)]
    content = options.content or (
        *CANDIDATES,
        *companions(schema.names, options),
        *(field.name for field in schema if holds_binary(field.type)),
    )
    paths = [folded(path) + "." for path in (*content, *options.keep, *fields_read(options.map))]
    return [
        name for name in schema.names if any(path.startswith(folded(name) + ".") for path in paths)
    ]


def several_candidates(file: SourceFile, fields: Iterable[str]) -> UsageError:
    names = tuple(dict.fromkeys(fields))
    return UsageError(
        f"{file.shown}: several fields could be the content. Choose ",
        Message.joined(" or ", (Option("content", (name,)) for name in names)),
        ", or seal them all with ",
        Option("content", names),
        ".",
    )


def chosen_fields(
    file: SourceFile, records: Records, options: Options, is_first: bool
) -> tuple[str, ...]:
    def advice() -> str:
        return Message(
            f"Its fields are: {', '.join(records.names[:40])}. Name one with ",
            Option("content"),
            ", or use ",
            Option("whole_files", True),
            ".",
        )

    def is_declared(path: str) -> bool:
        return records.has(path) or folded(path) in map(folded, records.names)

    if options.content:
        absent = [
            name for name in optional_fields(options.content, options) if not is_declared(name)
        ]
        chosen = tuple(name for name in options.content if name not in absent)
        for name in chosen:
            if is_first and not is_declared(name):
                raise UsageError(f"{file.shown}: has no field {name}. ", advice())
        return chosen

    kinds = {
        name: kind
        for name in records.binary_fields()
        if folded(name) not in CANDIDATES and (kind := records.type_of(name))
    }
    binary = [name for name, kind in kinds.items() if is_binary(kind)]
    found = [name for name in (*CANDIDATES, *binary) if records.has(name)]
    nested = [name for name, kind in kinds.items() if not is_binary(kind)]
    if not found and not any(map(is_declared, CANDIDATES)):
        found = nested
        if is_first and not found:
            raise UsageError(f"{file.shown}: no field is plainly the content. ", advice())
    if not found:
        return ()
    others = dict.fromkeys([*nested, *companions(records.names, options)])
    beside = [name for name in others if name not in found and has_any(records.values(name))]
    if len(found) + len(beside) > 1:
        error = several_candidates(file, [*found, *beside])
        raise refusal(ALL_CONTENT, error) if len(found) == 1 else error
    return tuple(found)


def has_any(value: object) -> bool:
    """A field that is empty throughout holds nothing to train on."""
    if isinstance(value, dict):
        return any(map(has_any, value.values()))
    if isinstance(value, list):
        return any(map(has_any, value))
    return value not in (None, "", b"")
