"""From PostgreSQL's regular expressions to those of polars, which read the same text differently."""

import re
from collections.abc import Iterable

from attestrum_engine.filters.sql.values import Refused

_WORD = r"\p{Alphabetic}0-9_"
_CLASSES = {
    "alnum": r"\p{Alphabetic}0-9",
    "alpha": r"\p{Alphabetic}",
    "ascii": "[:ascii:]",
    "blank": r" \t",
    "cntrl": r"\p{Cc}",
    "digit": "0-9",
    "graph": r"[^\s\p{Cc}\p{Cn}]",
    "lower": r"\p{Lowercase}",
    "print": r"[^\s\p{Cc}\p{Cn}]\p{Zs}",
    "punct": r"\p{P}\p{S}",
    "space": r"\s",
    "upper": r"\p{Uppercase}",
    "word": _WORD,
    "xdigit": "0-9A-Fa-f",
}
_SHORTHANDS = {"d": "0-9", "D": "[^0-9]", "s": r"\s", "S": r"\S", "w": _WORD, "W": f"[^{_WORD}]"}
_LAST_WITH_CASE = 0x1E943
_CONTROLS = dict(zip("aefnrtv", "\a\x1b\f\n\r\t\v", strict=True))
_ANCHORS = {"^": "^", "$": "$", r"\A": "^", r"\Z": "$"}

_ESCAPE = r"\\(?:u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|x[0-9A-Fa-f]{1,8}|.)"
_TOKEN = re.compile(
    r"(?P<repeat>(?:[*+?]|\{(?P<least>[0-9]{1,3})(?:,(?P<most>[0-9]{0,3}))?\})\??)"
    r"|\[(?P<negated>\^?+)(?P<members>\]?+(?:\[:\w+:\]|\\.|[^\]\\])*+)\]"
    rf"|\(\?:|\(\?|\{{[0-9]|{_ESCAPE}|.",
    re.DOTALL,
)
_MEMBER = re.compile(
    rf"\[:(?P<name>\w+):\]|(?P<odd>\[[.=:])|(?P<low>{_ESCAPE}|.)(?:-(?P<high>{_ESCAPE}|.))?",
    re.DOTALL,
)


def escaped(text: str) -> str:
    return "".join(letter if letter.isalnum() else f"\\x{{{ord(letter):x}}}" for letter in text)


def translated(pattern: str, *, any_case: bool) -> str:
    return "(?s)" + "".join(translated_parts(pattern, any_case=any_case))


def translated_parts(pattern: str, *, any_case: bool) -> list[str]:
    """The pattern for polars, in parts.

    Each is a set of characters in brackets, a repeat, or one of `.`, `(?:`, `)`, `|`, `^` and `$`.
    """
    if options := re.match(r"\(\?[is]+\)", pattern):  # The option s is always on.
        pattern, any_case = pattern[options.end() :], any_case or "i" in options[0]
    parts: list[str] = []
    depth, can_repeat = 0, False
    for match in _TOKEN.finditer(pattern):
        token = match[0]
        if match["repeat"]:
            least, most = int(match["least"] or 0), int(match["most"] or match["least"] or 0)
            if not can_repeat or not least <= most <= 255:
                raise _refusal(token)
            parts.append(token)
        elif match["members"]:
            parts.append(f"[{match['negated']}{_members(match['members'], any_case)}]")
        elif token in ("(", "(?:"):
            depth += 1
            parts.append("(?:")
        elif token == ")" and depth:
            depth -= 1
            parts.append(token)
        elif token in ("|", ".", *_ANCHORS):
            parts.append(_ANCHORS.get(token, token))
        elif token in (")", "[", "\\", "(?") or re.fullmatch(r"\{\d", token):
            raise _refusal(token)
        else:
            parts.append(f"[{_one(token, any_case)}]")
        can_repeat = not match["repeat"] and token not in ("(", "(?:", "|", *_ANCHORS)
    if depth:
        raise _refusal("(")
    return parts


def _members(written: str, any_case: bool) -> str:
    """The inside of a set in brackets."""
    parts = []
    for member in _MEMBER.finditer(written):
        name = member["name"]
        if name in _CLASSES:
            parts.append(_CLASSES["alpha" if any_case and name in ("lower", "upper") else name])
        elif name or member["odd"]:
            raise _refusal(member[0])
        elif member["high"]:
            parts.append(_range(_character(member["low"]), _character(member["high"]), any_case))
        else:
            parts.append(_one(member["low"], any_case))
    return "".join(parts)


def _range(low: str, high: str, any_case: bool) -> str:
    if low > high:
        raise _refusal(f"{low}-{high}")
    cased = range(ord(low), min(ord(high), _LAST_WITH_CASE) + 1) if any_case else ()
    others = [other for other in _cases(map(chr, cased)) if not low <= other <= high]
    return f"{escaped(low)}-{escaped(high)}{escaped(''.join(others))}"


def _one(token: str, any_case: bool) -> str:
    """One character or shorthand, as the inside of a set."""
    if token[0] == "\\" and token[1:] in _SHORTHANDS:
        return _SHORTHANDS[token[1:]]
    character = _character(token)
    return escaped("".join(_cases([character])) if any_case else character)


def _cases(characters: Iterable[str]) -> list[str]:
    """Each character's lower and upper case, where that is one character."""
    return [
        other if len(other) == 1 else character
        for character in characters
        for other in (character.lower()[0], character.upper())
    ]


def _character(token: str) -> str:
    if len(token) == 1:
        return token
    if len(token) > 2:
        code = int(token[2:], 16)
        if code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
            return chr(code)
    elif token[1] in _CONTROLS or not token[1].isalnum():
        return _CONTROLS.get(token[1], token[1])
    raise _refusal(token)


def _refusal(token: str) -> Refused:
    is_edge = token in (r"\b", r"\B", r"\m", r"\M", r"\y", r"\Y")
    advice = r" For the edge of a word, write (^|\W) or (\W|$)." if is_edge else ""
    if re.fullmatch(r"\(\?|\\[1-9]", token):
        advice = " Back references and lookaround need backtracking, which may never finish."
    return Refused(f"In a regular expression, {token} is out of place or not allowed.{advice}")
