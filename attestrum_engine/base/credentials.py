"""Takes passwords and tokens out of text: a label, a URL, or a message that quotes one.

All else stays as it is written, since the rest of a URL names the page.
"""

import re
from urllib.parse import unquote

REMOVED = "[removed]"

_PASSWORDS = r"pass(?:word|wd|phrase)|pwd|secret(?:[_-]?(?:access[_-]?)?key)?"
_KEYS = r"(?:api|access|account|app|auth|license|private|subscription)[_-]?key(?:[_-]?id)?"
_SIGNED = r"token|signature|credentials?|authorization|jwt|hmac|sessid|jsessionid|accessid"
_SECRET_NAME = re.compile(rf"(?i).*(?:{_PASSWORDS}|{_KEYS}|{_SIGNED})_*|sig|pass|pw")
_POSITION_NAME = re.compile(
    r"(?i).*(?:page|next|continuation|resumption|time|key)[_-]?(token|sig.*)"
)
_AMBIGUOUS = r"key|auth|sid|session(?:[_-]?id)?"
"""These also name pages, as in ?key=chapter1, so the value decides."""
_RANDOM = re.compile(r"(?<![^\W_])(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{20}", re.IGNORECASE)

# Tokens that their issuers mark: Hugging Face, GitHub, GitLab, Slack, AWS, Google, OpenAI, any JWT.
# The column `secrets` counts them too, so a change here needs a new version of that analysis.
ISSUED_TOKENS = (
    ("hf_", "[A-Za-z0-9]{30,}"),
    ("gh[pousr]_", "[A-Za-z0-9]{30,}"),
    ("github_pat_", r"\w{30,}"),
    ("glpat-", r"[\w-]{20,}"),
    ("xox[abprs]-", r"\d[\w-]{20,}"),
    ("A[KS]IA", r"[A-Z0-9]{16}\b"),
    ("AIza", r"[\w-]{35}"),
    ("sk-", r"(?:(?:proj|ant)-[\w-]{40,}|[A-Za-z0-9]{32,})"),
    ("eyJ", r"[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*"),
)
_MARKED = (
    *ISSUED_TOKENS,
    ("Bearer ", r"[\w.~+/-]{16,}=*"),
    ("Authorization: Basic ", r"[A-Za-z0-9+/]{4,}=*"),
)
_TOKEN = re.compile(rf"(?<![\w-])(?:{'|'.join(start + rest for start, rest in _MARKED)})")

_HINTS = (
    rf"%40|{'|'.join(start for start, _ in _MARKED)}"
    rf"|(?i:(?:{_PASSWORDS}|{_SIGNED}|{_AMBIGUOUS}|key[_-]?id|sig|pass|pw)_*(?: ?=|%3d|%25|\x22 ?:))"
)
SUSPECT = rf"(?:^/|:/?)/[^/?#]*@|:(?:/?[^/\n][^\n]*)?@|{_HINTS}"
"""Text without a match holds no credential. Arrow and polars read it too, a column at a time."""
SUSPECT_BYTES = b'@%="_- AJ'
"""Each match of `SUSPECT` has one of these."""
_SUSPECT = re.compile(f"@|{_HINTS}")  # Python backtracks, so it gets the simpler test.

_AUTHORITY = re.compile(
    r"(?i)(?:^//|(?<![a-z\d+])(?P<scheme>[a-z][a-z\d+]{1,30}):(?P<slashes>//?))"
)
_DATABASE = re.compile(r"postgres|mysql|maria|mssql|mongo|redis|amqp|oracle|snowflake|clickhouse")
_USER_IS_A_PLACE = ("abfs", "abfss", "wasb", "wasbs", "ssh", "git+ssh")
_HOST = r"(?:[\w.-]+\.[^\W\d_]{2,}|\d+\.\d+\.\d+\.\d+|localhost|\[[\da-fA-F:]+\])"
_PLAIN_HOST = re.compile(rf"(?:{_HOST}(?::\d+)?|[\w.-]+:\d+)(?![\w:@-])")
_BARE_LOGIN = re.compile(
    r"(?<![^\s\"'(])(?!(?i:jdbc|mailto|e?-?mail|sips?|xmpp|acct|urn|tag|contact|from|to):)"
    rf"[\w.-]{{1,64}}:(?!/)[^\s\"]{{1,256}}@(?={_PLAIN_HOST.pattern}|(?!main/)[a-z][\w-]*[/(])"
)
_ORACLE_LOGIN = re.compile(r"(?i)(?<=jdbc:oracle:thin:)[^\s@]+(?=@)")
_PARAMETERS = re.compile(r"[?#&;][^\s\"<>]*")
_PARAMETER = re.compile(r"(&amp;|[?#&;])([^?#&;]*)")
_SETTING = re.compile(
    rf"(?i)(?<![^\s;,(])(?P<name>[\w-]{{0,40}}(?:{_PASSWORDS}|{_KEYS}|(?:access|auth|api)[_-]?token)"
    r" ?= ?)(?:'[^']*'|\"[^\"]*\"|\{[^}]{0,256}\}|[^\s;]+)"
)
_JSON_MEMBER = re.compile(r'"(?P<name>[\w-]{1,60})" ?: ?"(?P<value>(?:[^"\\]|\\.)+)"')
_LONGEST_LOGIN = 2048
_MOST_DECODINGS = 2


def without_credentials(text: str) -> str:
    return _cleaned(text, _MOST_DECODINGS)


def _cleaned(text: str, decodings: int) -> str:
    if not _SUSPECT.search(text):
        return text
    if "@" in text:
        text = _BARE_LOGIN.sub("", _ORACLE_LOGIN.sub("", _without_logins(text)))
    text = _SETTING.sub(rf"\g<name>{REMOVED}", text)
    text = _PARAMETERS.sub(lambda match: _kept_parameters(match, decodings), text)
    return _TOKEN.sub(REMOVED, _JSON_MEMBER.sub(_kept_member, text))


def _without_logins(text: str) -> str:
    """Without the `user:password@` of each URL."""
    kept, position = [], 0
    while match := _AUTHORITY.search(text, position):
        kept.append(text[position : match.end()])
        scheme, position = (match["scheme"] or "").lower(), match.end()
        # A URL that went through pathlib has lost one of its two slashes.
        is_url = match["slashes"] in (None, "//") or re.match("https?|s?ftp", scheme)
        if scheme != "wikipedia" and (is_url or _DATABASE.match(scheme)):
            position += _login_length(scheme, text[position : position + _LONGEST_LOGIN])
    return "".join([*kept, text[position:]])


def _login_length(scheme: str, rest: str) -> int:
    """How much of what follows `scheme://` is a login. People do not escape their passwords."""
    authority = re.split(r"[/?#\s]", rest, maxsplit=1)[0]
    if ":" not in authority or authority.startswith("["):
        return 0 if scheme in _USER_IS_A_PLACE else authority.rfind("@") + 1

    user, _, after_colon = authority.partition(":")
    may_be_port = bool(re.fullmatch(r"\d{0,5}[.,;:)\"'>]*", after_colon))
    url = re.split(r"\s" if may_be_port or "@" in authority else r"\n", rest, maxsplit=1)[0]
    ends = _possible_ends(url.partition("://")[0], max(authority.rfind("@"), 0))
    if may_be_port and "@" not in authority:
        if re.fullmatch(_HOST, user) and not _DATABASE.match(scheme):
            return 0
        # As in host:8080/@bob, host:8080/logo@2x.png and host:8080/?to=bob@a.example.
        ends = [
            end
            for end in ends
            if not re.search(r"/@$|[?&][\w-]+=", url[:end]) and url[end : end + 1].isalpha()
        ]
    plain = [end for end in ends if _PLAIN_HOST.match(url, end)]
    if plain:
        return plain[0]
    outside_path = [end for end in ends if url[end - 2] != "/"]
    return (outside_path or ends or [0])[-1]


def _possible_ends(url: str, start: int) -> list[int]:
    """The place after each `@`, up to the query of a host that an earlier one leads to."""
    ends: list[int] = []
    for match in re.compile("@").finditer(url, start):
        if ends and re.search(r"\?[\w-]+=", url[ends[-1] : match.start()]):
            break
        ends.append(match.end())
    return ends


def _kept_parameters(match: re.Match[str], decodings: int) -> str:
    """A query, a fragment or `;name=value` pairs, less those that are secret."""
    written = match[0]
    if re.search(r"\s", match.string[max(match.start() - 200, 0) : match.end() + 1]):
        written = written.rstrip(".,:)'")  # In prose, these belong to the sentence.
    kept, opening = [], ""
    for separator, parameter in _PARAMETER.findall(written):
        if _is_secret(parameter, decodings):
            opening = separator if separator in "?#" else opening
            continue
        kept.append((opening if opening and separator not in "?#" else separator) + parameter)
        opening = ""
    return "".join(kept) + match[0][len(written) :]


def _is_secret(parameter: str, decodings: int) -> bool:
    name, _, value = parameter.partition("=")
    if not value:
        return False
    if names_a_secret(name, value) or _TOKEN.fullmatch(value):
        return True
    inner = unquote(value)  # Such as the URL that a redirect leads to.
    return decodings > 0 and inner != value and _cleaned(inner, decodings - 1) != inner


def names_a_secret(name: str, value: str) -> bool:
    if re.fullmatch(_AMBIGUOUS, name, re.IGNORECASE):
        return bool(_RANDOM.search(value))
    return bool(_SECRET_NAME.fullmatch(name)) and not _POSITION_NAME.fullmatch(name)


def _kept_member(match: re.Match[str]) -> str:
    """A JSON member, without its value if that is a secret."""
    if not names_a_secret(match["name"], match["value"]):
        return match[0]
    return f'{match.string[match.start() : match.start("value")]}{REMOVED}"'
