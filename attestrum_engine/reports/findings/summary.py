"""The lines that `scan` prints."""

from collections.abc import Iterator

from attestrum_engine.base.text import counted, visible
from attestrum_engine.reports.findings.data import Json
from attestrum_engine.reports.findings.figures import (
    coverage_lines,
    documents_read,
    points,
    rate_cells,
)
from attestrum_engine.reports.methods import corpus_names


def summary(findings: Json) -> str:
    corpora, changes = findings["corpora"], findings["changes"]
    lines, newest = [], corpora[-1]
    for name, corpus in zip(corpus_names(len(corpora)), corpora, strict=True):
        lines += [f"{name}: {line}" for line in coverage_lines(corpus["analyses"])]
    if documents_read(newest):
        lines += _kinds(newest, changes)
    else:
        lines.append("No text was read, so nothing is known of what it holds.")
    for file in newest["overlap"]["files"] if newest["overlap"] else ():
        verdicts = file["verdicts"]
        lines.append(
            f"{file['name']}: {verdicts['found']:,} of {counted(file['probes'], 'probe')} found, "
            f"and {verdicts['partial']:,} in part"
        )
    if changes and changes["edits"]["removed"]["documents"]:
        lines.append(_edits(changes["edits"]["removed"]))
    return "\n".join(map(visible, lines))


def _kinds(corpus: Json, changes: Json | None) -> Iterator[str]:
    heading = "documents of the new version that" if changes else "documents that"
    rows = [(heading, "count", "of", "share", "points moved" if changes else "")]
    for kind in corpus["kinds"]:
        moved = points(changes["share_moved"][kind["kind"]]) if changes else ""
        rows.append((kind["title"], *rate_cells(kind), moved.replace("-0.00", "0.00")))
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for title, *figures in rows:
        yield "  ".join([title.ljust(first), *map(str.rjust, figures, widths)]).rstrip()


def _edits(removed: Json) -> str:
    counts = {one["edit"]: one["documents"] for one in removed["kinds"]}
    counts["with no counterpart"] = counts.pop("none")
    counts["undecided"] = removed["undecided"]
    parts = (f"{count:,} {name}" for name, count in counts.items() if count)
    return f"of {removed['documents']:,} removed: {', '.join(parts)}"
