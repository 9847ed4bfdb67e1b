"""Which analysis gives each content column. Each loads only when its column is asked for."""

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.progress import Progress
from attestrum_engine.content.analysis import Analysis
from attestrum_engine.content.personal.kinds import ValueKind
from attestrum_engine.content.settings import ContentSettings


def analysis_for(column: str, settings: ContentSettings, progress: Progress) -> Analysis:
    if column in set(ValueKind):
        from attestrum_engine.content.personal.counting import PersonalData

        return PersonalData()
    raise UsageError(f"There is no analysis for {column}.")
