"""E-mail addresses at domains that can exist."""

import re
from functools import cache, lru_cache
from pathlib import Path

from attestrum_engine.content.personal.context import ESCAPE, Spans, after, before, pattern

_LATIN = "A-Za-z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f"
_CYRILLIC = "\u0400-\u04ff"
_LONGEST_NAME = 64

# A value is in one script, since some texts put no space between it and their own words.
_DOMAIN = pattern(
    rf"@((?:[{_LATIN}][{_LATIN}-]{{0,62}}+\.){{1,8}}(?:xn--[a-z0-9-]{{2,30}}|[A-Za-z]{{2,24}}+)(?![0-9@])"
    rf"|(?:[{_CYRILLIC}0-9-]{{1,63}}+\.){{1,8}}(?:рф|рус|укр|бел|срб|қаз|бг))"
)
_NAME_BACKWARDS = pattern(
    rf"[{_LATIN}_+-](?:[{_LATIN}_+%-]|[.'](?=[{_LATIN}_]))*|[{_CYRILLIC}][{_CYRILLIC}0-9._-]*"
)
_NO_PART_OF_NAME = pattern(rf"(?:{ESCAPE}|\\f[BIRP])")

# RFC 2606 and 6761 reserve `example`. The rest are what manuals write for the reader's own domain.
_EXAMPLE_DOMAIN = pattern(
    r"(?:^|\.)(?:example|(?:my|your|some|other)-?(?:domain|host|site|server|company)|domain)"
    r"\.(?:com?\.)?[a-z]+$|\.arpa$"
)
_LOGIN = pattern(r"//[^\s/@]*:\Z|://\Z|\b(?:ssh|scp|sftp|rsync)(?: -\S+)* \Z")


def emails(text: str) -> Spans:
    for match in _DOMAIN.finditer(text):
        at = match.start()
        name = _NAME_BACKWARDS.match(text[max(0, at - _LONGEST_NAME) : at][::-1])
        if not name or not (length := _domain_length(match[1])):
            continue
        start, end = at - name.end(), at + 1 + length
        if text[start - 1 : start] == "\\" and (escape := _NO_PART_OF_NAME.match(text, start - 1)):
            start = min(escape.end(), at - 1)
        if not _LOGIN.search(before(text, start)) and not _is_remote(text, start, end):
            yield start, end


def _is_remote(text: str, start: int, end: int) -> bool:
    return text.startswith("git@", start) and after(text, end).startswith(":")


@lru_cache(1 << 14)
def _domain_length(written: str) -> int:
    """How much of it is a real domain, or 0."""
    domain, _, last = written.rpartition(".")
    if not last.isascii():
        return len(written)
    if last.lower() in _top_level_domains() or last.startswith("xn--"):
        return 0 if _EXAMPLE_DOMAIN.search(written.encode().lower().decode()) else len(written)
    starts_sentence = last.istitle() and "." in domain
    return _domain_length(domain) if starts_sentence else 0


@cache
def _top_level_domains() -> frozenset[str]:
    from publicsuffixlist import PSLFILE  # Building its own table takes longer than a key press.

    rules = Path(PSLFILE).read_text("utf-8").partition("===END ICANN DOMAINS===")[0]
    return frozenset(re.findall(r"\n(?:\*\.)?([a-z]+)(?=\n)", rules)) | {"za"}  # It has only co.za.
