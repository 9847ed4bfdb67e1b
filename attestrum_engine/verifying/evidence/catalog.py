"""Every kind of evidence. To add one, write its module and add it to `KINDS`."""

from collections.abc import Iterable, Sequence

from attestrum_engine.base.errors import SchemaError
from attestrum_engine.base.names import (
    BUNDLE_FILE,
    DOMAINS_FILE,
    DOSSIER_FILE,
    FORM_FILES,
    MANIFEST_FILE,
)
from attestrum_engine.reports.disclosure import names as disclosure
from attestrum_engine.verifying.checks import VERDICT_VERSION
from attestrum_engine.verifying.evidence.exports import EXPORT
from attestrum_engine.verifying.evidence.findings import FINDINGS
from attestrum_engine.verifying.evidence.kind import Case, Evidence
from attestrum_engine.verifying.evidence.lookup import LOOKUP
from attestrum_engine.verifying.evidence.overlap import OVERLAP
from attestrum_engine.verifying.evidence.proof_files import PROOF, is_proof
from attestrum_engine.verifying.evidence.publications import PUBLICATION
from attestrum_engine.verifying.evidence.remaking import Remade
from attestrum_engine.verifying.file import File, Report, is_other_parquet


def _form(template: str) -> Evidence:
    """A disclosure form. It is declared here, since the module that checks it is slow to load."""
    title, names = disclosure.TITLES[template], FORM_FILES[template]

    def name_of(file: File) -> str | None:
        if file.start.startswith(f"# {title}"):
            return f"{template}.md"
        if file.start.startswith("<!DOCTYPE html>") and f"<title>{title}" in file.start:
            return f"{template}.html"
        if file.version == disclosure.VERSION and file.json.get("template") == template:
            return f"{template}.json"
        is_domains = DOMAINS_FILE in names and file.start.startswith('"rank","domain",')
        return DOMAINS_FILE if is_domains else None

    def check(reports: Sequence[Report], case: Case) -> Iterable[Remade]:
        from attestrum_engine.verifying.evidence.disclosures import check_disclosures

        return check_disclosures(reports, case.manifests, case.progress)

    return Evidence(names, name_of, check, starts_from="audit")


def _dossier() -> Evidence:
    """Declared here for the same reason as the forms."""

    def name_of(file: File) -> str | None:
        is_marked = '<meta name="generator" content="attestrum-dossier/' in file.start
        return DOSSIER_FILE if is_marked else None

    def check(reports: Sequence[Report], case: Case) -> Iterable[Remade]:
        from attestrum_engine.verifying.evidence.dossiers import check_dossiers

        return check_dossiers(reports, case)

    def manifests_needed(reports: Sequence[Report]) -> int | None:
        from attestrum_engine.verifying.evidence.dossiers import versions_in

        return versions_in(reports)

    return Evidence(
        (DOSSIER_FILE,),
        name_of,
        check,
        manifests_needed,
        lambda _: True,
        goes_by_name=True,
        starts_from="audit",
    )


KINDS = [EXPORT, _dossier(), FINDINGS, OVERLAP, LOOKUP, PUBLICATION, *map(_form, FORM_FILES)]
EVIDENCE_OF = {name: evidence for evidence in KINDS for name in evidence.names}


def name_by_content(file: File) -> str | None:
    """The name that we give a file with this content. Saved rows and others' files have none."""
    if is_proof(file):
        return PROOF
    if file.start.startswith("PAR1"):
        return None if is_other_parquet(file) else MANIFEST_FILE
    if file.is_json and file.json.keys() & {"mediaType", "dsseEnvelope", "verificationMaterial"}:
        return BUNDLE_FILE
    for evidence in KINDS:
        if name := evidence.name_of(file):
            return name
    if not file.is_json:  # Of a .parquet, the reader says what is wrong with it.
        return MANIFEST_FILE if file.path.suffix.lower() == ".parquet" else None
    if "attestrum" in file.version + str(file.json.get("tool")) and file.version != VERDICT_VERSION:
        raise SchemaError(
            f"{file.location}: is a report of version {file.version}, which this release does not read."
        )
    return None


def by_kind(reports: Sequence[Report]) -> list[tuple[Evidence, list[Report]]]:
    found = [(one, [report for report in reports if report.kind in one.names]) for one in KINDS]
    return [(evidence, own) for evidence, own in found if own]
