"""findings.md, from the values of findings.json and nothing else.

So a verifier who can't compute the figures can still hold the two files to each other.
"""

from collections.abc import Iterator, Sequence

from attestrum_engine.base.text import byte_size, counted, markdown, visible
from attestrum_engine.reports.encoding import page, table
from attestrum_engine.reports.findings.data import Json
from attestrum_engine.reports.findings.figures import (
    coverage_lines,
    documents_read,
    percentage,
    points,
    rate_cells,
    rate_in_words,
)
from attestrum_engine.reports.methods import (
    corpus_names,
    methods_table,
    parameters_list,
)

TITLE = "# attestrum findings — "
SHOWN_LABELS = 5

_LABEL_TITLES = {
    "source_dataset_id": "dataset",
    "source_type": "source type",
    "registered_domain": "domain",
}
_VALUE_TITLES = {"detected_language": "Detected languages", "stated_license": "Stated licences"}
_EDITS = {
    "formatting": "only white space, letter case or Unicode form differs",
    "punctuation": "the same words",
    "shortened": "nearly all of the new text is in the old",
    "extended": "nearly all of the old text is in the new",
    "revised": "other changes to a text that is still alike",
    "replaced": "the same name, and less than half alike",
    "none": "no counterpart was found",
}
_PREAMBLE = (
    "Findings are inferences from the documents' texts, by the methods named at the end. They count "
    "distinct documents that are trained on, and no found value is shown. **Nothing is known of a "
    "document that was not read**, so each share is of those that were."
)


def findings_markdown(findings: Json) -> bytes:
    corpora, changes = findings["corpora"], findings["changes"]
    names, newest = corpus_names(len(corpora)), corpora[-1]
    blocks = [TITLE + _headline(newest), _PREAMBLE]
    for name, root, corpus in zip(names, findings["merkle_roots"], corpora, strict=True):
        lines = [f"root (BLAKE3 Merkle): `{_digest(root)}`", *coverage_lines(corpus["analyses"])]
        blocks += [f"**{name.capitalize()}**", "\n".join(f"- {line}" for line in lines)]
    blocks += [f"## Found in {names[-1]}", _kinds_table(newest["kinds"])]
    if changes:
        blocks += [*_movement(corpora, changes), *_edits(changes["edits"])]
    blocks += _overlap(corpora)
    for kind in newest["kinds"]:
        blocks += _kind(kind, newest)
    blocks += _values(newest["values"])
    runs = [run for corpus in corpora for run in corpus["analyses"]]
    if changes:
        runs += changes["edits"]["analyses"]
    blocks += ["## Methods", methods_table(runs, len(corpora)), parameters_list(runs)]
    return page(blocks)


def _headline(corpus: Json) -> str:
    total = counted(corpus["analyses"][0]["coverage"]["documents"], "document")
    return f"{documents_read(corpus):,} of {total} read"


def _kinds_table(kinds: Sequence[Json]) -> str:
    rows = [
        (markdown(kind["title"]), markdown(kind["share_of"]), *rate_cells(kind)) for kind in kinds
    ]
    return table(("documents that", "among", "count", "of", "share"), rows, text_columns=2)


def _movement(corpora: Sequence[Json], changes: Json) -> Iterator[str]:
    rows = [
        (
            markdown(new["title"]),
            rate_in_words(old),
            rate_in_words(new),
            points(changes["share_moved"][new["kind"]]),
        )
        for old, new in zip(corpora[0]["kinds"], corpora[1]["kinds"], strict=True)
    ]
    yield "## How each rate moved"
    yield table(("documents that", "old", "new", "points"), rows)
    if (delta := changes["near_duplicate_delta"]) is not None:
        yield (
            f"The near-duplicate delta is {points(delta)} percentage points: the move in the share "
            "of documents that have a near copy."
        )


def _edits(edits: Json) -> Iterator[str]:
    removed, added, pairs = edits["removed"], edits["added"], edits["pairs"]
    yield "## Edits"
    yield (
        "An edited document is one removed and one added. "
        f"Of {removed['documents']:,} removed and {added['documents']:,} added, "
        f"{pairs['by_name']:,} were paired by name, and {pairs['by_similarity']:,} by similarity. "
        "Shares are of those that could be decided."
    )
    rows = [
        (
            markdown(old["edit"]),
            _EDITS.get(old["edit"], ""),
            *(cell for one in (old, new) for cell in (f"{one['documents']:,}", rate_cells(one)[2])),
        )
        for old, new in zip(removed["kinds"], added["kinds"], strict=True)
    ]
    unread = "it, or what may be its counterpart, was not read"
    rows.append(
        ("undecided", unread, f"{removed['undecided']:,}", "", f"{added['undecided']:,}", "")
    )
    yield table(("edit", "meaning", "removed", "share", "added", "share"), rows, text_columns=2)


def _overlap(corpora: Sequence[Json]) -> Iterator[str]:
    verdicts, rows = ("found", "partial", "absent", "too short"), []
    for name, corpus in zip(corpus_names(len(corpora)), corpora, strict=True):
        for file in corpus["overlap"]["files"] if corpus["overlap"] else ():
            counts, probes = [file["verdicts"][one] for one in verdicts], file["probes"]
            shares = (f"{count:,} ({percentage(count, probes)})" for count in counts)
            rows.append((markdown(file["name"]), name, f"{probes:,}", *shares))
    if not rows:
        return
    yield "## Overlap"
    yield (
        "A probe is found if one document covers half of its words. Shares are of the file's probes, "
        "and an absent one may still be in a document that was not read."
    )
    yield table(("file", "in", "probes", *verdicts), rows, text_columns=2)
    newest = corpora[-1]["overlap"]
    if newest and newest["with_boilerplate"]:
        probes = counted(newest["with_boilerplate"], "probe")
        yield f"Boilerplate, which very many documents share, counts for {probes}."
    for file in newest["files"] if newest else ():
        if file["left_out"]:
            yield f"Of {markdown(file['name'])}, {counted(file['left_out'], 'record')} gave no probe."


def _kind(kind: Json, corpus: Json) -> Iterator[str]:
    if not kind["documents"]:
        return
    yield f"## Documents that {markdown(kind['title'])}"
    found = f"{rate_in_words(kind)} {markdown(kind['share_of'])}, with {byte_size(kind['bytes'])}."
    if kind["occurrences"] is not None:
        found += f" They hold {kind['occurrences']:,} in all."
    command = f'attestrum list MANIFEST --where "{kind["where"]}"'
    if "overlap" in kind["kind"]:
        command += " --against FILE"
    yield f"{found} `{visible(command).replace('`', '')}` gives their rows."
    if kind["kind"] == "near_copies":
        yield f"They form {counted(corpus['clusters'], 'cluster')}. The largest:"
        clusters = [
            (
                f"`{_digest(one['cluster'])}`",
                markdown(one["source_url"] or ""),
                f"{one['documents']:,}",
            )
            for one in corpus["largest_clusters"]
        ]
        yield table(("cluster", "source", "documents"), clusters, text_columns=2)
    if pairs := corpus["contradictions"].get(kind["kind"]):
        rows = [
            (_label(one["label"]), _label(one["found"]), rate_cells(one)[0])
            for one in pairs["first"]
        ]
        if pairs["rest"]["labels"]:
            rows.append((_others(pairs["rest"]["labels"]), "", rate_cells(pairs["rest"])[0]))
        yield table(("the label says", "the text says", "documents"), rows, text_columns=2)
    by_label = [
        (title, *row)
        for label, title in _LABEL_TITLES.items()
        if _has_labels(kind["by"][label])
        for row in _split_rows(kind["by"][label], SHOWN_LABELS)
    ]
    if by_label:
        yield table(("by", "label", "documents", "of", "share"), by_label, text_columns=2)
    if kind["kind"] != "near_copies":
        examples = [
            (f"`{_digest(one['document_id'])}`", markdown(one["source_url"] or ""))
            for one in kind["examples"]
        ]
        yield table(("for example", "source"), examples, text_columns=2)


def _values(values: Json) -> Iterator[str]:
    for name, title in _VALUE_TITLES.items():
        if first := values[name]["first"]:
            yield f"## {title}"
            yield table(
                (name, "documents", "of those read", "share"), _split_rows(values[name], len(first))
            )


def _has_labels(split: Json) -> bool:
    return bool(split["rest"]["labels"]) or any(one["label"] is not None for one in split["first"])


def _split_rows(split: Json, most: int) -> list[tuple[str, str, str, str]]:
    shown, left, rest = split["first"][:most], split["first"][most:], split["rest"]
    rows = [(_label(one["label"]), *rate_cells(one)) for one in shown]
    if others := rest["labels"] + len(left):
        sums = {key: sum(one[key] for one in [*left, rest]) for key in ("documents", "out_of")}
        rows.append((_others(others), *rate_cells(sums)))
    return rows


def _others(count: int) -> str:
    return f"*{counted(count, 'other')}*"


def _label(label: str | None) -> str:
    return "*unspecified*" if label is None else markdown(label)


def _digest(digest: str) -> str:
    """The digest as it is. It raises for what is not hex, which could break out of the Markdown."""
    return bytes.fromhex(digest).hex()
