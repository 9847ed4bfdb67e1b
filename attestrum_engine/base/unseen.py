"""The characters that a terminal would not draw, by their Unicode properties and their neighbours."""

import re
import unicodedata

import regex

_JOINER = r"[\u200c\u200d]"
# Arabic and the other cursive scripts, and those of India, are spelt with joiners.
_JOINS = r"[[\p{L}\p{M}]&&[\p{jt=D}\p{jt=R}\p{jt=L}\P{InSC=Other}]]"
_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
_CANDIDATE = (
    r"[[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\p{Noncharacter_Code_Point}]"
    r"--\p{Prepended_Concatenation_Mark}]"
)
# Where one of these changes how its neighbours are drawn, it is seen in them.
_SHAPING = rf"""
      (?<=\p{{Extended_Pictographic}}[\ufe0f\p{{Emoji_Modifier}}]?) \u200d (?=\p{{Extended_Pictographic}})
    | (?<={_JOINS}\p{{Mn}}{{0,3}}) {_JOINER}
    | (?<!{_JOINER}|^) {_JOINER} (?={_JOINS})
    | (?<=[\p{{Emoji}}--\p{{ASCII}}]) [\ufe0e\ufe0f]
    | (?<=[0-9\#*]) \ufe0f (?=\u20e3)
    | (?<=\p{{Ideographic}}) [\ufe00-\ufe02\U000e0100-\U000e01ef]
    | (?<=[\p{{Mongolian}}&&\p{{L}}]) [\u180b-\u180f]
    | (?<=\U0001f3f4) (?:{_FLAGS})
"""
_ATTACHES = r"[\p{M}\p{Emoji_Modifier}\p{GCB=V}\p{GCB=T}]"

UNSEEN = regex.compile(
    rf"(?={_CANDIDATE}) (?: (?:{_SHAPING}) (*SKIP)(*FAIL) | . ) | \G {_ATTACHES}",
    regex.VERSION1 | regex.VERBOSE | regex.DOTALL,
)
"""Also a mark that has no letter to stand on."""

BLANK = regex.compile(r"[^\S ]|\u2800")
"""What would pass for a plain space."""

SUBTLE = regex.compile(r"[^\S ]|[\u2800\p{M}\p{Default_Ignorable_Code_Point}]")
"""That, and all that can set apart two texts that look alike."""

_IGNORABLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_IGNORABLE_YET_PRINTABLE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def is_plain(text: str) -> bool:
    """A quick way to know that `UNSEEN` would find nothing, as in most text."""
    return (
        text.isprintable() and not _IGNORABLE_YET_PRINTABLE.search(text) and not UNSEEN.match(text)
    )


def look_alike(one: str, other: str) -> bool:
    """Whether two texts differ only in joiners, or in how their accents are encoded."""
    first, second = (
        unicodedata.normalize("NFC", _IGNORABLE.sub("", text)) for text in (one, other)
    )
    return first == second
