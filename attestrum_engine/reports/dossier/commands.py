"""The commands that give a dossier's figures again. They name files by placeholders, never by paths."""

from attestrum_engine.filters.terms import needs_probes
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.scope import Scope
from attestrum_engine.reports.dossier.masking import masked_words

LONGEST = 2000
COUNT_DOCUMENTS = "--columns document_id | uniq | wc -l"


def manifest_names(versions: int) -> list[str]:
    return ["OLD", "NEW"] if versions > 1 else ["MANIFEST"]


def probe_names(files: int) -> list[str]:
    return ["TESTS"] if files == 1 else [f"TESTS{number}" for number in range(1, files + 1)]


def listing(audit: Audit, scope: Scope, *, review: bool = False) -> str | None:
    """The `list` command for a scope. None if it would need a mask, which could undo its quoting."""
    words = manifest_names(len(audit.manifests))
    if any(map(needs_probes, audit.columns.of_content(scope.reads))):
        words += [word for name in probe_names(_probe_files(audit)) for word in ("--against", name)]
    line = scope.command(words, review="REVIEW" if review else None)
    return line if line.isprintable() and masked_words(line, LONGEST) == line else None


def counting(audit: Audit, scope: Scope, *, review: bool = False) -> str | None:
    """A command that prints how many distinct documents the scope has."""
    line = listing(audit, scope, review=review)
    return line and f"{line} {COUNT_DOCUMENTS}"


def tallying(audit: Audit, scope: Scope, column: str) -> str:
    """A command that prints how many of the scope's rows have each value."""
    return f"{listing(audit, scope)} --columns {column} | sort | uniq -c"


def _probe_files(audit: Audit) -> int:
    """A file that was given twice counts once."""
    return len(audit.content.holders(audit.tables[-1].side).files)
