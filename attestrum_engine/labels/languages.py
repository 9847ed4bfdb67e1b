"""Languages as BCP 47 tags."""

from functools import lru_cache

# Programming languages and file types whose names are also ISO 639 codes or language names.
PROGRAMMING = frozenset(
    """ada adl apl asl asp ats awk boo bro coq css csv dax dtd elm fay gap gas gdb gml gn hy io kit
    krl lsl lua max moo ncl nim nit nix opa org pan pic pod pug qml ren rmd sas sed smt tcl tea
    tex tla tsv tsx xml zap zil""".split()  # noqa: SIM905
)


@lru_cache(maxsize=1 << 16)
def language_tag(written: str, script: str | None = None, *, in_code: bool = False) -> str | None:
    """The tag for a code or a name. `in_code` says that the records are those of a code corpus."""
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
