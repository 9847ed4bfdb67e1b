"""lookup.json and lookup.csv are checked by looking up the same entries again."""

from collections.abc import Iterator, Sequence

from attestrum_engine.base.names import LOOKUP_CSV, LOOKUP_FILES, LOOKUP_JSON, LOOKUP_VERSION
from attestrum_engine.verifying.evidence.content_reports import ReportSet
from attestrum_engine.verifying.evidence.kind import Case, Evidence, by_marks
from attestrum_engine.verifying.evidence.remaking import Remade, required_companion
from attestrum_engine.verifying.file import Report


def _check(reports: Sequence[Report], case: Case) -> Iterator[Remade]:
    from attestrum_engine.verifying.evidence.lookup_again import checked  # It is slow to load.

    for report_set in ReportSet.each(reports, LOOKUP_JSON):
        yield from checked(
            report_set, required_companion(report_set.reports[0], LOOKUP_CSV, reports), case
        )


LOOKUP = Evidence(
    LOOKUP_FILES,
    by_marks({'"query","verdict","rows",': LOOKUP_CSV}, {LOOKUP_VERSION: LOOKUP_JSON}),
    _check,
    reads_content=lambda _: True,
)
