"""Other people's words as a dossier may hold them: short, and with no credential or found value."""

from collections.abc import Iterable

from attestrum_engine.base.credentials import without_credentials
from attestrum_engine.base.text import spelt_out
from attestrum_engine.content.personal.masking import masked_url
from attestrum_engine.labels.secrets import LOCAL_PATH, publishable
from attestrum_engine.query.rows.analysis_runs import AnalysisRun
from attestrum_engine.reports.dossier.values import Json
from attestrum_engine.reports.methods import runs_json

LABEL_CHARACTERS = 200


def masked_label(column: str, label: str) -> str:
    cleaned = publishable(column, label)
    return masked_words(LOCAL_PATH if cleaned is None else cleaned, LABEL_CHARACTERS)


def masked_words(text: str, most: int) -> str:
    """The text, masked and then cut to `most`. Half a value would not be recognised."""
    whole = masked_url(without_credentials(text))
    if len(whole) > most:
        whole = f"{whole[:most]}… [{len(whole) - most:,} more characters]"
    return lines_spelt_out(whole)


def lines_spelt_out(text: str) -> str:
    lines = text.replace("\r\n", "\n").split("\n")
    return "\n".join("\t".join(map(spelt_out, line.split("\t"))) for line in lines)


def masked_runs(runs: Iterable[AnalysisRun]) -> list[Json]:
    """The runs as JSON. Their parameters are masked, as a phrase that a rule seeks is one."""
    values = runs_json(runs)
    for parameters in (run["method"]["parameters"] for run in values):
        for name, value in parameters.items():
            if isinstance(value, str):
                parameters[name] = masked_words(value, 5 * LABEL_CHARACTERS)
    return values
