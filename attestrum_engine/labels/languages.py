"""Languages as BCP 47 tags."""

from functools import cache, lru_cache

# Programming languages and file types whose names are also ISO 639 codes or language names.
PROGRAMMING = frozenset(
    """ada adl apl asl asp ats awk boo bro coq css csv dax dtd elm fay gap gas gdb gml gn hy io kit
    krl lsl lua max moo ncl nim nit nix opa org pan pic pod pug qml ren rmd sas sed smt tcl tea
    tex tla tsv tsx xml zap zil""".split()  # noqa: SIM905
)


_LONGEST = 255
_ALSO_USUAL = {"Hans": "Hani", "Hant": "Hani", "Kore": "Hang"}
"""For a language's usual script, what a detector calls it that goes by Unicode's scripts."""


def language_tag(written: str, script: str | None = None, *, in_code: bool = False) -> str | None:
    """The tag for a code or a name. `in_code` says that the records are those of a code corpus."""
    tag = exact_tag(written, script, in_code=in_code)
    return tag and _usual(tag)


def first_tag(written: str) -> str | None:
    """The tag of the first of a list. Common Crawl lists a page's main language first."""
    return language_tag(written.partition(",")[0].strip())


def oscar_tag(written: str) -> str | None:
    """The tag for OSCAR's code, whose `als` is Wikipedia's Alemannic and not ISO's Albanian."""
    return "gsw" if written == "als" else language_tag(written)


def exact_tag(written: str, script: str | None = None, *, in_code: bool = False) -> str | None:
    """The tag with the very language and script that were written, as recipe 1 sealed it."""
    if len(written) + len(script or "") > _LONGEST:
        return None
    return _exact_tag(written, script, in_code)


def exact_tags_of(tag: str) -> list[str]:
    """The other tags that recipe 1 may have sealed for this one, such as `cmn-Hani` for `zh`."""
    language, dash, rest = tag.partition("-")
    codes = [language, *(code for code, usual in _usual_codes().items() if usual == language)]
    scripts = ["", "-Hani", "-Hang", f"-{_usual_script(language)}"]
    candidates = dict.fromkeys(code + script + dash + rest for code in codes for script in scripts)
    return [
        one for one in candidates if one != tag and exact_tag(one) == one and _usual(one) == tag
    ]


@cache
def _usual_codes() -> dict[str, str]:
    """The languages that CLDR calls by the two letters of their macrolanguage, such as `arb`."""
    from langcodes.data_dicts import NORMALIZED_MACROLANGUAGES

    return {
        code: macro
        for code, macro in NORMALIZED_MACROLANGUAGES.items()
        if len(macro) == 2 and macro != "ak"  # Twi and Fanti would become one.
    }


def _usual_script(code: str) -> str:
    import langcodes

    return str(langcodes.Language.get(code).maximize().script)


@lru_cache(maxsize=1 << 16)
def _usual(tag: str) -> str:
    """The common form of a tag, such as `zh` for `cmn-Hani`."""
    import langcodes

    code, *subtags = tag.split("-")
    code = _usual_codes().get(code, code)
    if subtags and subtags[0] == _ALSO_USUAL.get(_usual_script(code)):
        del subtags[0]
    usual = "-".join([code, *subtags])
    return tag if usual == tag else str(langcodes.standardize_tag(usual))


@lru_cache(maxsize=1 << 16)
def _exact_tag(written: str, script: str | None, in_code: bool) -> str | None:
    import langcodes

    if written.lower() in PROGRAMMING and not script and (in_code or not _cased_as_code(written)):
        return None
    tag = written if written.isascii() and langcodes.tag_is_valid(written) else _tag_named(written)
    if tag is None:
        return None
    language = langcodes.Language.get(langcodes.standardize_tag(tag))
    if language.language is None or language.language.startswith("x-"):
        return None
    if script and not language.script:
        scripted = language.update_dict({"script": script.title()})
        if scripted.is_valid() and scripted.script != language.maximize().script:
            language = scripted
    return str(language.to_tag())


def _cased_as_code(written: str) -> bool:
    return written.islower() or (written.isupper() and len(written) == 2)


def _tag_named(name: str) -> str | None:
    from language_data.names import code_to_names, name_to_code

    # The look-up is loose ("Java", "English, French"), so the answer must give the name back.
    for spoken in "en", "und":
        if code := name_to_code("language", name, spoken):
            names = code_to_names(code)
            if name.casefold() in (names.get("en", "").casefold(), names.get(code, "").casefold()):
                return str(code)
    return None
