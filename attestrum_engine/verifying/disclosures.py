"""A disclosure is checked by filling its form in again, with the answers that it says are declared."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from attestrum_engine.disclosure.declarations import Declarations, is_yes_or_no
from attestrum_engine.disclosure.disclose import fill_in
from attestrum_engine.errors import UsageError, VerificationError
from attestrum_engine.manifest.names import DOMAINS_FILE, TEMPLATE_OF
from attestrum_engine.progress import Progress
from attestrum_engine.settings import convert
from attestrum_engine.verifying.checks import Check
from attestrum_engine.verifying.file import File
from attestrum_engine.verifying.inputs import Report
from attestrum_engine.verifying.remaking import Remade, companion, compared, fields_of


def check_disclosures(
    reports: Sequence[Report], manifests: Sequence[File], progress: Progress
) -> Iterator[Remade]:
    @cache
    def made(manifest: File, template: str, declared: Declarations, name: str) -> dict[str, bytes]:
        return fill_in(manifest.manifest(), template, declared, name, progress)[1]

    for report in reports:
        template = TEMPLATE_OF[report.kind]
        source = companion(report, f"{template}.json", reports)
        if not source.path.exists():
            raise UsageError(
                f"{report.file.location}: is checked with the {template}.json that was written "
                "with it. Put that beside it."
            )
        fields = fields_of(source)
        digest = fields.get("manifest_sha256")
        manifest = next(
            (file for file in manifests if file.digests["sha256"] == digest), manifests[-1]
        )
        declared = _declarations(fields)
        try:
            expected = made(manifest, template, declared, source.location)[report.kind]
        except VerificationError as error:
            fault = str(error).removesuffix(" No form was written.")
            yield Remade(report.file, Check(report.file.location, "report", "failed", fault))
            continue
        if report.kind == DOMAINS_FILE:
            rests_on_declarations = bool(declared.small_or_medium_enterprise)
        else:
            rests_on_declarations = declared != Declarations()
        yield compared(
            report, expected, {"declared answers": source} if rests_on_declarations else {}
        )


def _declarations(form: dict[str, Any]) -> Declarations:
    """Those that a form's JSON shows. Where they can't be read, the comparison shows the damage."""
    values: dict[str, object] = {}
    try:
        for section in form["sections"]:
            for answer in section["answers"]:
                key, text = answer["key"], answer["text"]
                if key is not None and text:
                    # An open answer has a text only where "no" was declared, and can't be borne out.
                    values[key] = text == "Yes." if is_yes_or_no(key) else text
                    text.encode()  # A lone surrogate is no declaration.
        return convert(values, Declarations, "")
    except (KeyError, TypeError, AttributeError, UnicodeError, UsageError):
        return Declarations()
