"""Which languages the detector knows and confuses, and so when it contradicts a label."""

from functools import lru_cache

from attestrum_engine.labels.languages import language_tag

UNDETERMINED = "und"

DETECTABLE = frozenset(
    """ace af am an ar ary arz as az ba bcl be bg bn br bs ca crh cs cy da de dz el en eo es et eu
    ext fa fi fil fo fr fuv fy ga gcf gcr gd gl gn gom grc gu guw ha hbo he hi hr ht hu hy id ig is
    it ja jv ka kab ki kk km kn ko ku ky la lb lg lij ln lo lt ltg lv mg mk ml mn mr ms mt my ne nl
    nn no nso oc om or pa pcm pl ps pt qu ro ru rw sa sdh se si sk sl sn so sq sr st sv sw ta te tg
    th tk tr tt ug uk ur uz uzs vec vi vo wa wuu xh yo yue zh zu""".split()  # noqa: SIM905
)
_OTHER_SCRIPTS = frozenset({"sr-Latn", "uz-Cyrl", "zh-Hant", "ja-Hira", "ja-Kana", "ja-Hani"})
"""The detector knows these, besides each language in its usual script."""

_NEIGHBOURS = (
    ("ar", "ary", "arz"),
    ("el", "grc"),
    ("en", "pcm"),
    ("he", "hbo"),
    ("hr", "bs", "sr"),
    ("ht", "gcf", "gcr"),
    ("id", "ms"),
    ("no", "nn"),
    ("zh", "wuu", "yue"),
    ("zu", "xh"),
)
"""Groups that are too close for the detector's choice among them to say that a label is wrong."""


def as_detected(tag: str) -> str:
    """A tag as the detector gives it. What it calls Norwegian is Bokmål."""
    return "no" if tag == "nb" else tag


def neighbourhood(language: str) -> str:
    """One name for a language and its close neighbours."""
    return next((group[0] for group in _NEIGHBOURS if language in group), language)


@lru_cache(maxsize=1 << 16)
def contradicts_language(label: str, detected: str) -> bool | None:
    """Whether the detected language rules out the label. None where the detector can't tell.

    It can't for a language that it lacks, since any text in that looks like another.
    """
    import langcodes
    from langcodes.data_dicts import MACROLANGUAGES

    tag = language_tag(label)
    if tag is None or detected == UNDETERMINED:
        return None
    parts = langcodes.Language.get(tag)
    language = as_detected(str(parts.language))
    if language in (detected, MACROLANGUAGES.get(detected)):
        return False
    if language not in DETECTABLE or neighbourhood(language) == neighbourhood(detected):
        return None
    usual_script = langcodes.Language.get(language).maximize().script
    if parts.script in (None, usual_script) or f"{language}-{parts.script}" in _OTHER_SCRIPTS:
        return True
    return None
