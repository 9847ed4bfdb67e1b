"""What every report about content states: by which method, and how much was read."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from attestrum_engine.base.text import markdown
from attestrum_engine.composing.tally import Weight
from attestrum_engine.content.coverage import Coverage, Unread
from attestrum_engine.reports.encoding import json_bytes, table

if TYPE_CHECKING:
    from attestrum_engine.content.method import Method
    from attestrum_engine.query.rows.analysis_runs import AnalysisRun


def method_json(method: Method) -> dict[str, Any]:
    return {"name": method.name, "version": method.version, "parameters": dict(method.parameters)}


def coverage_json(coverage: Coverage) -> dict[str, Any]:
    """In distinct documents. `unread` has only the reasons that apply."""
    return {
        **coverage.total._asdict(),
        "read": coverage.read._asdict(),
        "unread": {why.name.lower(): weight._asdict() for why, weight in coverage.unread.items()},
        "unread_digest": coverage.unread_digest,
    }


def runs_json(runs: Iterable[AnalysisRun]) -> list[dict[str, Any]]:
    """`corpus` is the version's place among the report's roots."""
    return [
        {"corpus": run.side, "method": method_json(run), "coverage": coverage_json(run.coverage)}
        for run in runs
    ]


def coverage_text(coverage: dict[str, Any]) -> str:
    """A coverage in words, from what `coverage_json` gave."""
    unread = {
        why: Weight(**coverage["unread"][why.name.lower()])
        for why in Unread
        if why.name.lower() in coverage["unread"]
    }
    return Coverage(Weight(**coverage["read"]), unread, coverage["unread_digest"]).summary


def corpus_names(corpora: int) -> list[str]:
    return ["the old version", "the new version"] if corpora > 1 else ["the corpus"]


def subject_of(run: dict[str, Any], corpora: int) -> str:
    """What a run's coverage is a part of, such as "the old version"."""
    names = corpus_names(corpora)
    if run["method"]["name"] == "edits":
        names = ["the removed documents", "the added documents"]
    return str(names[run["corpus"]])


def methods_table(runs: Sequence[dict[str, Any]], corpora: int) -> str:
    """A Markdown table of the runs that `runs_json` gave."""
    rows = [
        (
            markdown(f"{run['method']['name']}, version {run['method']['version']}"),
            subject_of(run, corpora),
            coverage_text(run["coverage"]),
            f"`{bytes.fromhex(run['coverage']['unread_digest']).hex()}`",
        )
        for run in runs
    ]
    return table(("method", "of", "what it read", "BLAKE3 of the unread ids"), rows, 4)


def parameters_list(runs: Sequence[dict[str, Any]]) -> str:
    lines = []
    for method in (run["method"] for run in runs):
        values = sorted(method["parameters"].items())
        stated = "; ".join(f"{key} = {json_bytes(value).decode().strip()}" for key, value in values)
        lines.append(f"- **{markdown(method['name'])}**: {markdown(stated or 'no parameters')}")
    return "\n".join(dict.fromkeys(lines))
