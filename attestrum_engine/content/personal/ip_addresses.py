"""Public addresses of IPv4 and IPv6."""

from ipaddress import IPv4Network, IPv6Address, IPv6Network

from attestrum_engine.content.personal.context import (
    Spans,
    after,
    before,
    follows_escape,
    pattern,
)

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
_V4 = pattern(rf"\d(?<!\d\d)(?<!\d\.\d)\d{{0,2}}+(?:\.{_PART}){{3}}(?![A-Za-z0-9]|\.\d)")
_V6 = pattern(r"[23](?<![0-9A-Za-z].)[0-9A-Fa-f]{3}(?::[0-9A-Fa-f]{0,4}){2,7}(?![0-9A-Za-z]|\.\d)")
_IN_LONGER_V6 = pattern(r"(?:(?<![0-9A-Za-z])[0-9A-Fa-f]{1,4}|:):\Z")

_RESOLVERS = frozenset(
    ("1.0.0.1", "1.1.1.1", "4.2.2.1", "4.2.2.2", "8.8.4.4", "8.8.8.8", "9.9.9.9")
)
_NUMBERED = pattern(
    r"(?i)(?:\b(?:v|ver|versions?|release|rev|revision|build|firmware|sections?|sec|chapter|clause"
    r"|table|figure|oid)|§|версия|версии|版本|バージョン)[ \u00a0.:=\"'(]{0,4}\Z|[=~]=\Z"
)
_NETWORK_WORD = pattern(
    r"(?i)(?<![a-z])(?:ip|ips|ipv4|inet|addr|address|addresses|host|server|nameserver|dns|gateway"
    r"|proxy|ping|ssh|client|connect\w*|login)(?![a-z]).{0,20}\Z|://\Z|@\Z"
)
_PORT = pattern(r":\d{2,5}\b")


def ipv4_addresses(text: str) -> Spans:
    for match in _V4.finditer(text):
        parts = list(map(int, match[0].split(".")))
        if parts[0] > 255 or match[0][0] == "0" or parts[3] == 0:  # The last names a network.
            continue
        number = int.from_bytes(bytes(parts))
        is_special = any(number in special for special in _SPECIAL_V4)
        if not is_special and _is_address(text, *match.span(), parts):
            yield match.span()


def _is_address(text: str, start: int, end: int, parts: list[int]) -> bool:
    """Versions and the numbers of sections have the same form."""
    left = before(text, start)
    if _NUMBERED.search(left):
        return False
    if left[-1:].isascii() and left[-1:].isalpha() and not follows_escape(text, start):
        return False
    if parts[0] > 99 or max(parts[1:]) > 40 or text[start:end] in _RESOLVERS:
        return True
    return bool(_NETWORK_WORD.search(left) or _PORT.match(after(text, end)))


def ipv6_addresses(text: str) -> Spans:
    """Every public one is in 2000::/3."""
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
