"""E-mail addresses at domains that can exist."""

import re
from functools import cache, lru_cache
from pathlib import Path

from attestrum_engine.content.personal.context import ESCAPE, Hint, Spans, before, pattern

HINT = Hint("@", 1)

_LATIN = "A-Za-z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f"
_CYRILLIC = "\u0400-\u04ff"
_LONGEST_NAME = 64

# Each part is in one script, since some texts put no space between a value and their own words.
# Manual pages, Markdown and Perl put a backslash before some signs.
_LABEL = rf"[{_LATIN}][{_LATIN}-]{{0,62}}+(?:\\-[{_LATIN}]{{1,20}}+){{0,3}}+\."
_DOMAIN = pattern(
    rf"@((?:{_LABEL}){{1,6}}(?:xn--[a-z0-9-]{{2,30}}|[A-Za-z]{{2,24}}+)(?![0-9@])"
    rf"|(?:[{_CYRILLIC}0-9-]{{1,63}}+\.){{1,4}}(?:рф|рус|укр|бел|срб|қаз|бг))"
)
_NAME_BACKWARDS = pattern(
    rf"\\?(?:[{_LATIN}_+-](?:[{_LATIN}_+%-]+|(?:[.']|(?<=[_-])\\)(?=[{_LATIN}_]))*"
    rf"|[{_CYRILLIC}][{_CYRILLIC}0-9._-]*)"
)
_NO_PART_OF_NAME = pattern(ESCAPE)

# RFC 2606 reserves example.com, .net and .org, and other registries do likewise.
_EXAMPLE_DOMAIN = pattern(r"\.(?:example\.(?:com?\.)?[a-z]+|arpa)$")
_ALGORITHM_DOMAINS, _ALGORITHM = ("@openssh.com", "@libssh.org"), pattern(r"[\d-]|zlib")
_LOGIN_IN_URL = pattern(r"//(?:[^\s/@]*:)?\Z")
_LOGIN_COMMAND = pattern(r"\bssh(?: -\w+(?: [^\s-]\S*)?)* \Z")
_MESSAGE_ID = pattern(r"\d{6}|[0-9a-f]{12}|[0-9A-F]{12}|^CA.{30}")


def emails(text: str) -> Spans:
    for match in _DOMAIN.finditer(text):
        if not (length := _domain_length(match[1])):
            continue
        at = match.start()
        if not (name := _NAME_BACKWARDS.match(text[max(0, at - _LONGEST_NAME) : at][::-1])):
            continue
        start, end = at - name.end(), at + 1 + length
        sign = text[start - 1 : start]
        if sign == "\\" and (escape := _NO_PART_OF_NAME.match(text, start - 1)):
            start = escape.end()
        if start < at and sign != "@" and not _is_lookalike(text, start, at, end):
            yield start, end


def _is_lookalike(text: str, start: int, at: int, end: int) -> bool:
    """Whether it is a login, an algorithm of SSH, or the id of a message in a link to an archive."""
    name, sign = text[start:at], text[start - 1 : start]
    if name == "git" and text.startswith(":", end):
        return True
    if text.endswith(_ALGORITHM_DOMAINS, at, end) and _ALGORITHM.search(name):
        return True
    if sign == " ":
        left = before(text, start)
        return "ssh " in left and bool(_LOGIN_COMMAND.search(left))
    if sign == "/" and _MESSAGE_ID.search(name):
        return True
    return sign in ("/", ":") and bool(_LOGIN_IN_URL.search(before(text, start)))


@lru_cache(1 << 14)
def _domain_length(written: str) -> int:
    """How many of its first characters are a real domain, or 0."""
    domain, _, last = written.rpartition(".")
    if not last.isascii():
        return len(written)
    if last.lower() in _top_level_domains() or last.startswith("xn--"):
        return 0 if _EXAMPLE_DOMAIN.search(f".{written.lower()}") else len(written)
    starts_sentence = last.istitle() and "." in domain
    return _domain_length(domain) if starts_sentence else 0


@cache
def _top_level_domains() -> frozenset[str]:
    from publicsuffixlist import PSLFILE  # Building its own table takes longer than a key press.

    rules = Path(PSLFILE).read_text("utf-8").partition("===END ICANN DOMAINS===")[0]
    return frozenset(re.findall(r"\n(?:\*\.)?([a-z]+)(?=\n)", rules)) | {"za"}  # It has only co.za.
