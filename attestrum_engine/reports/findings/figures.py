"""How findings.md and the summary spell the figures of findings.json."""

from collections.abc import Sequence

from attestrum_engine.reports.findings.data import Json
from attestrum_engine.reports.methods import coverage_text


def documents_read(corpus: Json) -> int:
    return int(min(run["coverage"]["read"]["documents"] for run in corpus["analyses"]))


def coverage_lines(runs: Sequence[Json]) -> list[str]:
    """What the analyses read. Those that read the same share a line."""
    methods: dict[str, list[str]] = {}
    for run in runs:
        methods.setdefault(coverage_text(run["coverage"]), []).append(run["method"]["name"])
    if len(methods) == 1:
        return list(methods)
    return [f"for {', '.join(names)}: {text}" for text, names in methods.items()]


def rate_cells(rate: Json) -> tuple[str, str, str]:
    """The count, the total and the share. Out of nothing, the count is unknown, and not 0."""
    count = f"{rate['documents']:,}" if rate["out_of"] else "unknown"
    return count, f"{rate['out_of']:,}", percentage(rate["documents"], rate["out_of"])


def rate_in_words(rate: Json) -> str:
    count, out_of, percent = rate_cells(rate)
    return f"{count} ({percent}) of {out_of}" if rate["out_of"] else count


def percentage(part: int, whole: int) -> str:
    """A share with two decimals. A few are never rounded to none, nor most to all."""
    if not whole:
        return "–"
    hundredths = (20_000 * part + whole) // (2 * whole)
    if part and not hundredths:
        return "under 0.01%"
    if part < whole and hundredths == 10_000:
        return "over 99.99%"
    return f"{hundredths // 100}.{hundredths % 100:02}%"


def points(moved: float | None) -> str:
    if moved is None:
        return "–"
    return f"{moved * 100:+.2f}" if moved else "0.00"
