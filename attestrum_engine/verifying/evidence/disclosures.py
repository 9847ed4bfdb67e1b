"""A disclosure is checked by filling its form in again, with the answers that it says are declared."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from hashlib import sha256
from typing import Any

from jinja2 import TemplateError

from attestrum_engine.base.errors import UsageError, VerificationError
from attestrum_engine.base.names import DOMAINS_FILE, TEMPLATE_OF
from attestrum_engine.base.progress import Progress
from attestrum_engine.base.settings import convert
from attestrum_engine.reports.disclosure.declarations import Declarations, is_yes_or_no
from attestrum_engine.reports.disclosure.disclose import fill_in, laid_out
from attestrum_engine.reports.disclosure.facts import Table
from attestrum_engine.reports.disclosure.form import Answer, Form
from attestrum_engine.verifying.evidence.earlier_policies import opt_outs_may_differ
from attestrum_engine.verifying.evidence.remaking import (
    Remade,
    compared,
    failed,
    fields_of,
    required_companion,
    unjudged,
)
from attestrum_engine.verifying.file import File, Report

OPT_OUTS_QUESTION = "Documents with an opt-out"

_STYLE = re.compile(rb"<style>\n[^<]*</style>")
_EARLIER_STYLES = ("151dcf1e246a4c086aec8a61603728dc9a5d1f5c885f2369f586e792aacf1755",)
"""The SHA-256 of the stylesheet of release 0.1.0."""


def check_disclosures(
    reports: Sequence[Report], manifests: Sequence[File], progress: Progress
) -> Iterator[Remade]:
    @cache
    def made(
        manifest: File, template: str, declared: Declarations, name: str
    ) -> tuple[Form, dict[str, bytes]]:
        digest = manifest.digests["sha256"]
        return fill_in(manifest.manifest(), template, declared, name, progress, digest)

    for report in reports:
        template = TEMPLATE_OF[report.kind]
        source = required_companion(report, f"{template}.json", reports)
        fields = fields_of(source)
        digest = fields.get("manifest_sha256")
        manifest = next(
            (file for file in manifests if file.digests["sha256"] == digest), manifests[-1]
        )
        declared = _declarations(fields)
        try:
            form, files = made(manifest, template, declared, source.location)
        except VerificationError as error:
            fault = str(error).removesuffix(" No form was written.")
            yield failed(report.file, fault)
            continue
        expected = _styled_as(report, files[report.kind])
        if (
            expected != report.file.data
            and _differs_only_in_opt_outs(report, form, files, fields)
            and opt_outs_may_differ(manifest.manifest(), progress)
        ):
            reason = "release 0.1.0 read some of this manifest's opt-outs otherwise. Disclose again"
            yield unjudged(report, f"all holds but “{OPT_OUTS_QUESTION}”: {reason}")
            continue
        if report.kind == DOMAINS_FILE:
            rests_on_declarations = bool(declared.small_or_medium_enterprise)
        else:
            rests_on_declarations = declared != Declarations()
        yield compared(
            report, expected, {"declared answers": source} if rests_on_declarations else {}
        )


def _styled_as(report: Report, expected: bytes) -> bytes:
    """With the report's own stylesheet, if an earlier release wrote that. Any other could hide text."""
    found = _STYLE.search(report.file.data) if report.kind.endswith(".html") else None
    if found and sha256(found[0]).hexdigest() in _EARLIER_STYLES:
        return _STYLE.sub(lambda _: found[0], expected, count=1)
    return expected


def _differs_only_in_opt_outs(
    report: Report, form: Form, files: dict[str, bytes], stated: dict[str, Any]
) -> bool:
    restated = _with_stated_opt_outs(form, files, stated).get(report.kind, b"")
    return _styled_as(report, restated) == report.file.data


def _with_stated_opt_outs(
    form: Form, files: dict[str, bytes], stated: dict[str, Any]
) -> dict[str, bytes]:
    """The EU's form with the count of opt-outs that its JSON states, and all else as it should be."""

    def restated(answer: Answer) -> Answer:
        if answer.question != OPT_OUTS_QUESTION:
            return answer
        (one,) = (one for one in _answers(stated) if one["question"] == OPT_OUTS_QUESTION)
        return replace(answer, text=one["text"], method=one["method"], table=Table(**one["table"]))

    try:
        today = json.loads(files["eu.json"])
        identity = {key: today[key] for key in ("merkle_root", "manifest_sha256")}
        sections = [replace(one, answers=list(map(restated, one.answers))) for one in form.sections]
        return laid_out(replace(form, sections=sections), "eu", identity)
    except (KeyError, TypeError, ValueError, TemplateError):
        return {}


def _answers(form: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for section in form["sections"]:
        yield from section["answers"]


def _declarations(form: dict[str, Any]) -> Declarations:
    """The declarations that a form's JSON shows. Empty if it is damaged: the comparison says so."""
    values: dict[str, object] = {}
    try:
        for answer in _answers(form):
            key, text = answer["key"], answer["text"]
            if key is not None and text:
                # An open answer has a text only where "no" was declared, and can't be borne out.
                values[key] = text == "Yes." if is_yes_or_no(key) else text
                text.encode()  # A lone surrogate is no declaration.
        return convert(values, Declarations, "")
    except (KeyError, TypeError, AttributeError, UnicodeError, UsageError):
        return Declarations()
