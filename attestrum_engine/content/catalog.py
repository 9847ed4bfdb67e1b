"""Which analysis gives each content column. Each loads only when its column is asked for."""

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.progress import Progress
from attestrum_engine.content.analysis import Analysis
from attestrum_engine.content.personal.kinds import ValueKind
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.filters.terms import SHARED_WORDS, is_term, needs_probes, phrase_of


def analysis_for(column: str, settings: ContentSettings, progress: Progress) -> Analysis:
    """The analysis that gives a content column or a term. A new analysis gets a branch here."""
    if column in set(ValueKind):
        from attestrum_engine.content.personal.counting import PersonalData

        return PersonalData()
    if (phrase := phrase_of(column)) is not None:
        from attestrum_engine.content.search.phrase_terms import HasPhrase

        return HasPhrase(phrase)
    if (phrase := phrase_of(column, SHARED_WORDS)) is not None:
        from attestrum_engine.content.search.phrase_parts import SharedWords

        return SharedWords(phrase)
    if needs_probes(column):
        from attestrum_engine.content.overlap.analysis import ProbeOverlap
        from attestrum_engine.content.overlap.files import probe_files

        settings.require_for([column])
        return ProbeOverlap(probe_files(settings.against))
    if is_term(column):
        from attestrum_engine.content.search.sql_terms import SqlTerm

        return SqlTerm(column)
    if column == "near_excluded":
        from attestrum_engine.content.similar.excluded import NearExcluded

        return NearExcluded()
    if column in ("cluster", "near_copies"):
        from attestrum_engine.content.similar.clusters import NearCopies

        return NearCopies()
    if column == "detected_language":
        from attestrum_engine.content.language.detection import DetectedLanguage

        return DetectedLanguage()
    if column == "stated_license":
        from attestrum_engine.content.stated_license import StatedLicense

        return StatedLicense()
    raise UsageError(f"There is no analysis for {column}.")
