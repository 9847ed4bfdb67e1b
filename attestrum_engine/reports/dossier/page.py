"""dossier.html, from its values and nothing else.

So a verifier who can't compute every figure can still tell that the page says what its values do.
"""

import re
from functools import cache

import msgspec
from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from attestrum_engine.base.text import byte_size, counted, joined_with_and
from attestrum_engine.reports.dossier import commands, quoting, review, wording
from attestrum_engine.reports.dossier.masking import lines_spelt_out
from attestrum_engine.reports.dossier.values import Dossier
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.reports.pages import loader_for

_VALUES = re.compile(rb"\n<data hidden value='([^']*)'></data>")


def page_of(values: Dossier) -> bytes:
    probes = wording.probe_files(values)
    page = _template().render(
        dossier=values,
        values=msgspec.to_builtins(values),
        now=values.versions[-1],
        old=values.versions[0] if len(values.versions) > 1 else None,
        reading=wording.reading(values),
        probes=dict(zip(commands.probe_names(len(probes)), probes, strict=True)),
        manifests=" ".join(commands.manifest_names(len(values.versions))),
    )
    return page.encode()


@cache
def _template() -> Template:
    environment = Environment(
        loader=loader_for(__package__),
        autoescape=True,
        finalize=_spelt,
        undefined=StrictUndefined,
        line_statement_prefix="%",
        keep_trailing_newline=True,
    )
    environment.globals |= {
        "wording": wording,
        "quoting": quoting,
        "reviewing": review,
        "counted": counted,
        "joined_with_and": joined_with_and,
        "byte_size": byte_size,
        "counting": commands.COUNT_DOCUMENTS,
        "json_text": lambda value: json_bytes(value).decode().strip(),
    }
    return environment.get_template("dossier.html.j2")


def stated_in(page: bytes) -> Dossier | None:
    """The values that a page carries, unless they are missing or are not a dossier's."""
    found = _VALUES.search(page)
    try:
        return msgspec.json.decode(found[1], type=Dossier) if found else None
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        return None


def _spelt(value: object) -> str:
    """Every value passes through here before it is escaped, so no hidden character is forgotten."""
    if isinstance(value, Markup):
        return value
    return f"{value:,}" if type(value) is int else lines_spelt_out(str(value))
