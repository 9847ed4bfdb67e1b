"""Tokens whose issuers mark them, and private keys."""

from attestrum_engine.base.credentials import ISSUED_TOKENS
from attestrum_engine.content.personal.context import Spans, pattern

LONGEST_TOKEN = 1 << 13
LONGEST_KEY = 1 << 16

TOKENS = (
    *ISSUED_TOKENS,
    ("sk-", r"(?:svcacct|admin|or-v1)-[\w-]{40,}"),  # OpenAI, OpenRouter
    *((start, r"(?:live|test)_[A-Za-z0-9]{20,}") for start in ("sk_", "rk_")),  # Stripe
    ("whsec_", r"[A-Za-z0-9+/]{32,}"),
    ("gl(?:rt|dt|ptt)-", r"[\w-]{20,}"),  # GitLab
    ("xapp-", r"\d-[\w-]{20,}"),  # Slack
    (r"hooks\.slack\.com/", r"services/T\w{8,12}/B\w{8,12}/\w{20,}"),
    ("GOCSPX-", r"[\w-]{28}"),  # Google
    (r"ya29\.", r"[\w-]{30,}"),
    ("npm_", r"[A-Za-z0-9]{36,}"),
    ("pypi-", r"AgE[\w-]{40,}"),
    ("rubygems_", r"[0-9a-f]{48}"),
    ("dckr_pat_", r"[\w-]{27,}"),  # Docker
    (r"SG\.", r"[\w-]{22}\.[\w-]{43}"),  # SendGrid
    ("shp(?:at|ca|pa|ss)_", r"[0-9a-fA-F]{32}"),  # Shopify
    ("do[opr]_v1_", r"[0-9a-f]{64}"),  # DigitalOcean
    ("dapi", r"[0-9a-f]{32}\b"),  # Databricks
    ("gsk_", r"[A-Za-z0-9]{48,}"),  # Groq
    ("AGE-SECRET-KEY-", r"1[0-9A-Z]{58}"),
)
"""The start of each, and the rest."""


def _token(start: str, rest: str) -> str:
    """The pattern for one kind of token.

    A JWT has no fixed length, so trying one after each dash of a long run would be quadratic.
    """
    return rf"{start}(?<![_-]...){rest}" if start == "eyJ" else start + rest


_TOKEN_START = pattern("|".join(start for start, _ in TOKENS))  # Far quicker to search for.
_TOKEN = pattern(
    rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3D)|(?<=%20))(?:{'|'.join(_token(*one) for one in TOKENS)})[A-Za-z0-9]*"
)
_PLACEHOLDER = pattern(
    r"(?i)x{8}|0{16}|example|placeholder|redacted|your[_-]?(?:api|key|token|private)"
)

_KEY_NAME = r"(?:[A-Z0-9]{2,12} ){0,3}PRIVATE KEY(?: BLOCK)?"
_BEGIN = pattern(rf"BEGIN {_KEY_NAME} ?-{{3,5}}")
_END = pattern(rf"END {_KEY_NAME} ?-{{3,5}}")
_PUTTY = pattern(r"PuTTY-User-Key-File-\d: ")
_PUTTY_SECRET = pattern(r"Private-Lines: \d+")
_PUTTY_END = pattern(r"Private-MAC: [0-9a-f]*")

# Between a key's lines: line ends, also escaped, and what quotes it in source code, mail or HTML.
_GAP = r"(?:\\{1,4}[nr]|<br ?/?>|&#\w{2,3};|//(?= )|\+(?=\s)|[\s\"'`,>#*\\]){0,80}+"
_HEADERS = rf"(?:{_GAP}[A-Z][A-Za-z-]{{2,20}}: (?:[\w-]+,\w+|[^\n\\]{{0,200}}+)){{0,6}}"
_BASE64 = "[A-Za-z0-9+/=]"
_BODY = pattern(
    rf"{_HEADERS}{_GAP}(?P<first>{_BASE64}{{16,}}+|{_BASE64}{{4,}}+(?={_GAP}(?:---|\Z)))"
    rf"(?:{_GAP}{_BASE64}{{16,}}+)*+(?:{_GAP}{_BASE64}++(?=[\r\n\\\"']|\Z)){{0,2}}"
)
_BACKWARDS_GAP = r"(?:[nr]?\\|\s){0,80}+"
_TAIL_BACKWARDS = pattern(
    rf"(?:{_BACKWARDS_GAP}{_BASE64}{{1,39}}+(?!{_BASE64})){{0,2}}"
    rf"(?:{_BACKWARDS_GAP}{_BASE64}{{40,}}+)++(?:{_BACKWARDS_GAP}{_BASE64}+\Z)?"
)

SUSPECT = "(?-u)" + "|".join(["PRIVATE KEY", "PuTTY-User", *map("".join, TOKENS)])
"""For polars. A text without a match holds no secret."""


def tokens(text: str) -> Spans:
    position = 0
    while hint := _TOKEN_START.search(text, position):
        start = hint.start()
        if not (token := _TOKEN.match(text, start)):
            position = start + 1
            continue
        position, end = token.end(), min(token.end(), start + LONGEST_TOKEN)
        if not _PLACEHOLDER.search(text, start, end):
            yield start, end


def private_keys(text: str) -> Spans:
    """Each whole block, or as much as there is of one that was cut. A header alone is no key."""
    yield from _from_their_starts(text)
    yield from _from_their_ends(text)
    yield from _putty_keys(text)


def _from_their_starts(text: str) -> Spans:
    for begin in _BEGIN.finditer(text):
        limit = begin.start() + LONGEST_KEY
        body = _BODY.match(text, begin.end(), limit)
        if body and not _PLACEHOLDER.search(body["first"]):
            end = _END.search(text, body.end(), _next(text, "BEGIN ", body.end(), limit))
            yield _with_dashes(text, begin.start()), (end or body).end()


def _from_their_ends(text: str) -> Spans:
    for end in _END.finditer(text):
        start, limit = _with_dashes(text, end.start()), max(0, end.end() - LONGEST_KEY)
        lines = text[max(limit, text.rfind("-", limit, start)) : start]
        tail = _TAIL_BACKWARDS.match(lines[::-1])
        if tail and not _PLACEHOLDER.search(tail[0][::-1]):
            yield start - tail.end(), end.end()


def _putty_keys(text: str) -> Spans:
    for begin in _PUTTY.finditer(text):
        limit = _next(text, "PuTTY-User", begin.end(), begin.start() + LONGEST_KEY)
        secret = _PUTTY_SECRET.search(text, begin.end(), limit)
        if secret and (body := _BODY.match(text, secret.end(), limit)):
            end = _PUTTY_END.search(text, body.end(), body.end() + 200)
            yield begin.start(), (end or body).end()


def _next(text: str, marker: str, start: int, limit: int) -> int:
    place = text.find(marker, start, limit)
    return limit if place < 0 else place


def _with_dashes(text: str, start: int) -> int:
    """Where the dashes before a key's BEGIN or END start."""
    left = text[max(0, start - 5) : start]
    return start - len(left) + len(left.rstrip("- ") if "-" in left else left)
