"""JSON laid out for reading: a chat by its roles, a question with its answer, and all else as a tree.

Every value is shown, with strings unescaped and numbers as they were written.
"""

import json
import re
from typing import Any, NamedTuple

from attestrum_engine.base import limits

Span = tuple[int, int]

HEADING_MARK = "▌"
_ROLE_KEYS = ("role", "from", "speaker")
_BODY_KEYS = ("content", "value", "text", "parts")
_CHAT_KEYS = ("messages", "conversations", "conversation")
_ASKING = ("instruction", "prompt", "question", "problem", "query", "input")
_ANSWERING = ("output", "completion", "response", "solution", "answer", "answers")
_IN_ORDER = (
    "system", "system_prompt", "context", *_ASKING, "choices", *_CHAT_KEYS, *_ANSWERING,
    "chosen", "rejected",
)  # fmt: skip
"""Sealing sorts a record's keys, which would put an answer before its question."""
_HALF_A_PAIR = re.compile("[\ud800-\udc7f\udd00-\udfff]")
_LONGEST = 3 * limits.SHAPED_BYTES


class Shaped(NamedTuple):
    text: str
    shape: str
    """In plain words."""
    headings: list[Span]
    labels: list[Span]
    """The names of fields, and what else is not one of the document's values."""


class _Object:
    """A JSON object. Unlike a dict, it keeps each value of a repeated key."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        self.pairs = pairs

    def first(self, keys: tuple[str, ...]) -> tuple[str, Any] | None:
        return next((pair for key in keys for pair in self.pairs if pair[0] == key), None)


class _Number(NamedTuple):
    written: str


class _TooLarge(Exception):
    pass


def shaped(text: str) -> Shaped | None:
    """The text laid out. None unless it is a JSON object or array that holds something."""
    try:
        value = json.loads(
            text.removeprefix("\ufeff"),
            object_pairs_hook=_Object,
            parse_int=_Number,
            parse_float=_Number,
            parse_constant=_Number,
        )
        if not _has_members(value):
            return None
        layout = _Layout()
        layout.document(value)
    except (ValueError, RecursionError, _TooLarge):
        return None
    return Shaped("".join(layout.parts), layout.shape, layout.headings, layout.labels)


def _has_members(value: Any) -> bool:
    if isinstance(value, _Object):
        return bool(value.pairs)
    return type(value) is list and bool(value)


def _is_message(value: Any) -> bool:
    if not isinstance(value, _Object):
        return False
    role = value.first(_ROLE_KEYS)
    has_body = value.first((*_BODY_KEYS, "tool_calls", "function_call"))
    return bool(role and has_body and isinstance(role[1], str) and "\n" not in role[1])


def _is_chat(value: Any) -> bool:
    return type(value) is list and any(map(_is_message, value))


def _text_of_part(part: Any) -> str | None:
    """The text of a message's part that holds nothing else, or None."""
    if isinstance(part, _Object) and len(fields := dict(part.pairs)) == len(part.pairs):
        is_text = fields.pop("type", "text") in ("text", "input_text", "output_text")
        part = fields["text"] if is_text and list(fields) == ["text"] else None
    return part if isinstance(part, str) else None


def _spelt(value: Any) -> str:
    """The JSON of anything but a string or a container with members."""
    if isinstance(value, _Number):
        return value.written
    return "{}" if isinstance(value, _Object) else json.dumps(value)


class _Layout:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.headings: list[Span] = []
        self.labels: list[Span] = []
        self.shape = "JSON"
        self._length = 0

    def document(self, value: Any) -> None:
        if _is_chat(value) or _is_message(value):
            self._chat([value] if isinstance(value, _Object) else value, "")
        elif isinstance(value, _Object):
            self._record(value)
        else:
            self._tree(value, 0)

    def _record(self, record: _Object) -> None:
        def place(pair: tuple[str, Any]) -> int:
            key = pair[0].lower()
            return _IN_ORDER.index(key if key in _IN_ORDER else _CHAT_KEYS[0])

        known, others = [], []
        for key, value in record.pairs:
            if key.lower() in _IN_ORDER or _is_chat(value):
                known.append((key, value))
            else:
                others.append((key, value))
        if len(known) < 2 and not any(_is_chat(value) for _, value in known):
            self._tree(record, 0)
            return
        self.shape = "question and answer"
        for key, value in sorted(known, key=place):
            if _is_chat(value):
                self._chat(value, "" if key in _CHAT_KEYS else f"{key} › ")
            else:
                self._heading(key)
                self._body(value)
        if others:
            self._heading("other fields")
            self._tree(_Object(others), 0)

    def _chat(self, messages: list[Any], prefix: str) -> None:
        self.shape = "chat"
        for number, message in enumerate(messages, 1):
            if not _is_message(message):
                self._heading(f"{prefix}item {number}")
                self._body(message)
                continue
            role, body = message.first(_ROLE_KEYS), message.first(_BODY_KEYS)
            self._heading(prefix + role[1])
            if body and body[1] is None:  # As it is beside a tool call.
                body = None
            if body:
                self._body(body[1])
            others = [pair for pair in message.pairs if pair is not role and pair is not body]
            self._tree(_Object(others), 0)

    def _body(self, value: Any) -> None:
        if type(value) is list and any(isinstance(part, _Object) for part in value):
            for part in value:
                if text := _text_of_part(part):
                    self._new_line()
                    self._put(text)
                else:
                    self._tree([part], 0)
        elif _has_members(value):
            self._tree(value, 0)
        else:
            self._new_line()
            self._scalar(value)

    def _tree(self, value: Any, depth: int, *, on_this_line: bool = False) -> None:
        if depth > limits.NESTING_DEPTH:
            raise _TooLarge
        members = value.pairs if isinstance(value, _Object) else ((None, one) for one in value)
        for key, member in members:
            if on_this_line:  # Only the first member goes after its parent's dash.
                indent, on_this_line = "", False
            else:
                self._new_line()
                indent = "  " * depth
            self._put(indent + ("- " if key is None else f"{key}: "), self.labels)
            if type(member) is list and member and all(type(one) is _Number for one in member):
                self._put(f"[{', '.join(map(_spelt, member))}]")
            elif _has_members(member):
                self._tree(member, depth + 1, on_this_line=key is None)
            else:
                if key is not None and isinstance(member, str) and "\n" in member:
                    self._new_line()
                self._scalar(member)

    def _scalar(self, value: Any) -> None:
        if value == "":
            self._put("(empty)", self.labels)
        else:
            self._put(value if isinstance(value, str) else _spelt(value))

    def _heading(self, title: str) -> None:
        self._new_line()
        self._new_line()
        self._put(HEADING_MARK + title, self.headings)

    def _new_line(self) -> None:
        if self._length:
            self._put("\n")

    def _put(self, text: str, spans: list[Span] | None = None) -> None:
        text = _HALF_A_PAIR.sub("\ufffd", text)
        if spans is not None:
            spans.append((self._length, self._length + len(text)))
        self.parts.append(text)
        self._length += len(text)
        if self._length > _LONGEST:
            raise _TooLarge
