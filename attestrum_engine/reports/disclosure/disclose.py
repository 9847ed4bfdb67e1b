"""disclose: fills in a form, and writes it as Markdown, HTML and JSON."""

import io
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template

from attestrum_engine.base.errors import UsageError, nearest
from attestrum_engine.base.files import PathLike, write_files
from attestrum_engine.base.names import DECLARATIONS_FILES, DOMAINS_FILE, FORMS
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.text import markdown, visible
from attestrum_engine.manifest.digest import sha256_of
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.saving import write_csv
from attestrum_engine.reports.disclosure.declarations import (
    HOUR_BANDS,
    TOKEN_BANDS,
    Declarations,
    read_declarations,
)
from attestrum_engine.reports.disclosure.facts import Facts
from attestrum_engine.reports.disclosure.form import Answer, Form
from attestrum_engine.reports.disclosure.names import TITLES, VERSION
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.reports.pages import loader_for


@dataclass(frozen=True)
class Disclosure:
    files: list[Path]
    open_answers: list[tuple[str, str]]
    """The section and question of each required answer that is missing. With any, it is a draft."""


def disclose(
    manifest: Audit | Manifest | PathLike,
    template: str,
    out: PathLike,
    declarations: PathLike | None = None,
    progress: Progress = unwatched,
) -> Disclosure:
    """Write the form `eu` or `ab2013`. Of an audit, the newest version is disclosed."""
    if template not in FORMS:
        raise UsageError(f"{template} is not a template. {nearest(template, FORMS)}")
    declared = Declarations() if declarations is None else read_declarations(declarations)
    if isinstance(manifest, Audit):
        newest = manifest.manifests[-1]
    else:
        newest = open_manifest(manifest, progress)
    source = manifest if isinstance(manifest, Audit) else newest
    form, files = fill_in(source, template, declared, str(declarations), progress)
    blank = DECLARATIONS_FILES[template]
    if declarations is None and not os.path.lexists(Path(out, blank)):
        files[blank] = _render("declarations.toml.j2", form=form, template=template)
    read = [*newest.files, *([Path(declarations)] if declarations else [])]
    return Disclosure(write_files(Path(out), files, read), form.open_answers)


def fill_in(
    manifest: Audit | Manifest,
    template: str,
    declared: Declarations,
    declarations_name: str,
    progress: Progress,
    sha256: str | None = None,
) -> tuple[Form, dict[str, bytes]]:
    """The form, and its files by name. `sha256` is the manifest's, if that is known already."""
    newest = manifest.manifests[-1] if isinstance(manifest, Audit) else manifest
    with ThreadPoolExecutor(1) as thread:
        digest = thread.submit(lambda: sha256 or sha256_of(newest))
        audit = manifest if isinstance(manifest, Audit) else Audit(newest, progress=progress)
        form = Form(Facts(audit, template, progress), declared, declarations_name)
        _ask_questions(form, template)

    identity = {"merkle_root": form.facts.composition.root, "manifest_sha256": digest.result()}
    files = laid_out(form, template, identity)
    if template == "eu":
        domains = io.BytesIO()
        write_csv([form.facts.top_domains(declared.small_or_medium_enterprise)], domains)
        files[DOMAINS_FILE] = domains.getvalue()
    return form, files


def _ask_questions(form: Form, template: str) -> None:
    """The template fills in the form by calling its methods. Its text is of no use."""
    _render(
        f"{template}.j2",
        form=form,
        title=TITLES[template],
        facts=form.facts,
        TOKEN_BANDS=TOKEN_BANDS,
        HOUR_BANDS=HOUR_BANDS,
    )


def laid_out(form: Form, template: str, identity: dict[str, str]) -> dict[str, bytes]:
    files = {
        f"{template}.{kind}": _render(f"form.{kind}.j2", form=form, **identity)
        for kind in ("md", "html")
    }
    return files | {f"{template}.json": _json(form, template, identity)}


def _render(name: str, **values: object) -> bytes:
    return _template(name).render(values).encode()


@cache
def _template(name: str) -> Template:
    """Every value is escaped for the template's language, so none can be forgotten."""
    is_markdown = name.endswith(".md.j2")
    escape = markdown if is_markdown else visible
    environment = Environment(
        loader=loader_for(__package__),
        autoescape=name.endswith(".html.j2"),
        finalize=lambda value: f"{value:,}" if type(value) is int else escape(str(value)),
        undefined=StrictUndefined,
        extensions=["jinja2.ext.do"],
        line_statement_prefix="%",
        keep_trailing_newline=True,
    )
    return environment.get_template(name)


def _json(form: Form, template: str, identity: dict[str, str]) -> bytes:
    def plain(answer: Answer) -> dict[str, object]:
        coverage = [one._asdict() for one in answer.coverage]
        return asdict(answer) | {
            "coverage": coverage,
            "table": answer.table and answer.table._asdict(),
        }

    return json_bytes(
        {
            "version": VERSION,
            "template": template,
            "title": form.title,
            **identity,
            "draft": bool(form.open_answers),
            "open": [
                {"section": number, "question": question} for number, question in form.open_answers
            ],
            "sections": [
                {
                    "number": section.number,
                    "title": section.title,
                    "answers": list(map(plain, section.answers)),
                }
                for section in form.sections
            ],
        }
    )
