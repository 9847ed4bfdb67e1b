"""The licence that a text states. Every value is made of SPDX's words or ours, never the text's."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import polars as pl
import pyarrow as pa

from attestrum_engine.content.analysis import Analysis
from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.texts import Texts
from attestrum_engine.labels.license_terms import CUSTOM, NONE, OTHER, RESERVED
from attestrum_engine.labels.licenses import spdx_expression

MOST_WORDS = 15
"""The longest expression that counts, with its operators and brackets."""


def _phrases(*phrases: str) -> str:
    """A pattern for any of the phrases, whose words may be on several lines of a comment."""
    between = r"(?:[ \t\r\n*#/;!%\x22\x5c.,-]|(?u:\xa0)|&nbsp;){1,40}"
    return f"(?i-u:{'|'.join(phrases).replace(' ', between)})"


_TAG = r"(?i-u:SPDX\\?-License\\?-Identifier:[ \t\x22']{0,40}[(a-z0-9][a-z0-9 \t.+():\\-]{0,400})"
_LINK = r"(?i-u:creativecommons\.org\\?/(?:licenses|publicdomain)\\?/[a-z][a-z0-9./\\+-]{0,40})"
_RESERVATION = _phrases("all rights reserved")
_GRANT = _phrases(
    "redistribution and use in source",
    "permission is (?:hereby )?granted",
    "permission to use copy",
    "is free software",
    "(?:licen[cs]ed|released|distributed|copied) under (?:the|a)",
    "governed by an? (?:BSD|MIT|Apache)",
)
"""Headers that give an open licence in prose often reserve all rights first."""

_WORD = r"[( ]*[A-Za-z0-9][A-Za-z0-9.+:-]*[) ]*"
_EXPRESSION = re.compile(rf"{_WORD}(?:\b(?:AND|OR|WITH)\b{_WORD})*", re.IGNORECASE)
_CC_PAGE = re.compile(r"(licenses/[a-z-]+|publicdomain/[a-z]+)/(\d\.\d)(/[a-z]{2,3}\b)?")

_OVERLAP = 1024
"""Characters that two pieces of a long text share. No statement is longer."""


class StatedLicense(Analysis):
    name = "license"
    version = 1
    schema = pa.schema([("stated_license", pa.string())])

    @property
    def parameters(self) -> Mapping[str, Any]:
        return {"first_of": ["SPDX-License-Identifier", "Creative Commons URL", RESERVED]}

    def map(self, texts: Texts) -> pa.RecordBatch:
        stated = [NONE] * len(texts)
        rows = texts.series.str.contains(f"{_TAG}|{_LINK}|{_RESERVATION}").arg_true()
        if len(rows):
            for row, found in zip(rows, _found_in(texts.series[rows]), strict=True):
                stated[row] = _Statements().add(*found).licence
        return pa.record_batch([pa.array(stated, pa.string())], self.schema)

    def map_long(self, pieces: Pieces) -> pa.RecordBatch:
        statements, held = _Statements(), ""
        for piece in pieces():
            held += piece.array[0].as_py()
            if len(held) > 2 * _OVERLAP:
                statements.add(*_found_in(pl.Series([_without_open_end(held)]))[0])
                held = held[-2 * _OVERLAP :]
        statements.add(*_found_in(pl.Series([held]))[0])
        return pa.record_batch([pa.array([statements.licence])], self.schema)


def _without_open_end(text: str) -> str:
    """The text less a tag or a link near its end, which is read with the next piece."""
    opening = re.compile("spdx|creativecommons", re.IGNORECASE).search(text, len(text) - _OVERLAP)
    return text[: opening.start()] if opening else text


def _found_in(texts: pl.Series) -> list[tuple[Any, ...]]:
    """For each text, the arguments of `_Statements.add`."""
    tags, links = (texts.str.extract_all(pattern).to_list() for pattern in (_TAG, _LINK))
    reserves, grants = (texts.str.contains(pattern).to_list() for pattern in (_RESERVATION, _GRANT))
    return list(zip(tags, links, reserves, grants, strict=True))


class _Statements:
    """What one text says. Its first tag counts, or else its first link."""

    def __init__(self) -> None:
        self._tagged: str | None = None
        self._linked: str | None = None
        self._has_unknown = self._reserves = self._grants = False

    def add(self, tags: list[str], links: list[str], reserves: bool, grants: bool) -> "_Statements":
        self._tagged = self._tagged or _first(map(_of_tag, tags))
        self._linked = self._linked or _first(map(_of_link, links))
        self._has_unknown |= bool(tags or links)
        self._reserves |= reserves
        self._grants |= grants
        return self

    @property
    def licence(self) -> str:
        if named := self._tagged or self._linked:
            return named
        if self._has_unknown or (self._reserves and self._grants):
            return OTHER
        return RESERVED if self._reserves else NONE


def _first(licences: Iterable[str | None]) -> str | None:
    return next(filter(None, licences), None)


@lru_cache(maxsize=1 << 13)
def _of_tag(tag: str) -> str | None:
    """The licence that a tag names, by all the rest of its line, as `Apache 2.0`, or else its start."""
    line = re.split(r"\\[a-z]", tag.partition(":")[2])[0]  # An escaped line end, in a string.
    line = " ".join(line.replace("\\", "").lstrip(" \t\"'").split())
    line = re.sub(rf"(DocumentRef-[\w.-]+:)?{CUSTOM}[\w.-]+", f"{CUSTOM}other", line)
    beginning = _EXPRESSION.match(line)
    return _first(map(_of_expression, [line, beginning[0] if beginning else ""]))


def _of_expression(written: str) -> str | None:
    written = written.rstrip(" .:-")  # As in `-->`.
    while written.count(")") > written.count("(") and written.endswith(")"):
        written = written[:-1].rstrip()
    words = re.findall(r"[()]|[^ ()]+", written)
    if not words or len(words) > MOST_WORDS:
        return None
    if any(word.startswith(CUSTOM) and word != f"{CUSTOM}other" for word in words):
        return None
    return spdx_expression(written)


@lru_cache(maxsize=1 << 13)
def _of_link(link: str) -> str | None:
    """A Creative Commons link's licence, without the country where SPDX lacks that version."""
    path = link.lower().replace("\\", "").replace("by-nd-nc", "by-nc-nd").partition("/")[2]
    if path.startswith("licenses/publicdomain"):
        return "CC-PDDC"
    if not (page := _CC_PAGE.match(path)):
        return None
    general = f"creativecommons.org/{page[1]}/{page[2]}"
    return spdx_expression(general + (page[3] or "")) or spdx_expression(general)
