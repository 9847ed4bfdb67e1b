"""Public addresses of IPv4 and IPv6."""

import re
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Address, IPv6Network
from string import digits, hexdigits

from attestrum_engine.content.personal.context import (
    Hint,
    Spans,
    before,
    follows_escape,
    pattern,
)

V4_HINT = Hint(".", 3, between=digits, shape=r"\d\.\d+\.\d+\.\d")
V6_HINT = Hint(":", 2, between=hexdigits)

# From IANA's registries of special addresses. Python's own list changes between its releases.
_SPECIAL_V4 = [
    range(int(network[0]), int(network[-1]) + 1)
    for network in map(
        IPv4Network,
        """0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
        192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24
        224.0.0.0/3""".split(),  # noqa: SIM905
    )
]
_SPECIAL_V6 = [IPv6Network(one) for one in ("2001::/23", "2001:db8::/32", "3ff0::/12")]

_PART = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_V4 = pattern(
    rf"[1-9](?<![0-9].)(?<![0-9]\..)[0-9]{{0,2}}+(?:\.{_PART}){{3}}(?![A-Za-z0-9]|\.\d|\.in-addr)"
)
_V6 = pattern(r"[23](?<![0-9A-Fa-f].)[0-9A-Fa-f]{3}(?::[0-9A-Fa-f]{0,4}){2,7}(?![0-9A-Za-z]|\.\d)")
_IN_LONGER_V6 = pattern(r"(?:(?<![0-9A-Za-z])[0-9A-Fa-f]{1,4}|:):\Z")

_RESOLVERS = frozenset(
    ("1.0.0.1", "1.1.1.1", "4.2.2.1", "4.2.2.2", "8.8.4.4", "8.8.8.8", "9.9.9.9")
)
_NUMBERED = pattern(
    r"(?i)(?:\b(?:v|ver|versions?|release|rev|revision|build|firmware|sections?|sec|chapter|clause"
    r"|table|figure|oid)|§|версия|версии|版本|バージョン)[ \u00a0.:=\"'(]{0,4}\Z|[=~]=\Z"
    r"|(?-i:\b[A-Z][a-z]+/\Z)"
)
_NETWORK_WORD = pattern(
    r"(?i)(?<![a-z])(?:ip|ips|ipv4|inet|addr|address|addresses|host|server|nameserver|dns|gateway"
    r"|proxy|ping|client|connect\w*|login)(?![a-z]).{0,20}\Z|://\Z|@\Z"
)
_SMALL = pattern(r"\d\d?(?:\.1?\d){3}|1?\d(?:\.[1-3]?\d){3}")
_ENDS_IN_LETTER = pattern(r"[A-Za-z](?<![Ii][Pp])\Z")
_PORT = pattern(r":\d{2,5}\b")


def ipv4_addresses(text: str) -> Spans:
    for match in _V4.finditer(text):
        if _is_public(match[0]) and _is_address(match):
            yield match.span()


@lru_cache(1 << 12)
def _is_public(written: str) -> bool:
    parts = list(map(int, written.split(".")))
    if parts[0] > 255 or parts[3] == 0:  # The last names a network.
        return False
    number = int.from_bytes(bytes(parts))
    return not any(number in special for special in _SPECIAL_V4)


def _is_address(match: re.Match[str]) -> bool:
    """Whether it is an address, and not a version or a section's number, whose parts are small."""
    text, left = match.string, before(match.string, match.start())
    if _SMALL.fullmatch(match[0]) and match[0] not in _RESOLVERS:
        # A space that does not break ties a number to a word such as "Section", in any language.
        has_word = left and not left.endswith("\u00a0") and _NETWORK_WORD.search(left[-32:])
        if not has_word and not _PORT.match(text, match.end()):
            return False
    is_in_word = _ENDS_IN_LETTER.search(left[-4:]) and not follows_escape(text, match.start())
    return not is_in_word and not _NUMBERED.search(left[-14:])


def ipv6_addresses(text: str) -> Spans:
    """The public addresses of IPv6, all of which are in 2000::/3."""
    for match in _V6.finditer(text):
        written = match[0] if match[0].endswith("::") else match[0].removesuffix(":")
        try:
            address = IPv6Address(written)
        except ValueError:
            continue
        is_network = written.endswith("::")
        if is_network or any(address in special for special in _SPECIAL_V6):
            continue
        if not _IN_LONGER_V6.search(before(text, match.start())):
            yield match.start(), match.start() + len(written)
