"""Plain words for the engine's names, for a reader who has never used it."""

from typing import NamedTuple

from attestrum_engine.base.text import counted
from attestrum_engine.content.coverage import Unread
from attestrum_engine.reports.dossier.values import Bar, Chart, Count, Dossier, Json

MEANINGS = {
    "lost_opt_out": "The earlier version recorded a refusal of training for the same content.",
    "opted_out": "The source refused training, and the content was not excluded.",
    "also_excluded": "One copy was set aside, but the very same content is included elsewhere.",
    "near_excluded": "Content that was set aside is included in nearly the same words.",
    "more_permissive": "The content is unchanged, but its licence label now allows more.",
    "wrong_license": "The text itself states other terms than its label does.",
    "leaked": "A model that is trained on a test's items may score higher than it deserves.",
    "secrets": "A model may repeat them. Whether they still work was not tested.",
    "personal_data": "E-mail or IP addresses, or phone, card or bank account numbers.",
    "large_clusters": "Text that is repeated often is more likely to be memorised.",
    "wrong_language": "The text is in another language than its label says.",
    "lost_opt_out_excluded": "It is not trained on, but the record of the refusal is gone.",
}

CHARTS = {
    "source_type": "Kinds of source",
    "source_dataset_id": "Datasets",
    "registered_domain": "Web domains",
    "license_spdx": "Licences",
    "opt_out": "Opt-outs",
    "language": "Languages",
    "modality": "Kinds of content",
    "copies": "Exact copies",
}
CHART_NOTES = {
    "opt_out": "An opt-out is a source's signal that it refuses training. "
    "Where nothing was recorded, consent is unknown.",
    "copies": "By how many times the manifest lists the very same content.",
}
SOURCE_TYPES = {
    "crawl": "crawled from the web",
    "public_dataset": "public dataset",
    "private_licensed": "privately licensed",
    "user": "from users",
    "synthetic": "machine-generated",
}
LABELS = {
    "modality": "Kind of content",
    "source_type": "Kind of source",
    "source_dataset_id": "Dataset",
    "license_spdx": "Licence",
    "language": "Language",
    "included": "Trained on",
    "opt_out": "Opt-out",
}
CHANGES = {
    "added": "added",
    "removed": "removed",
    "relabelled": "given other labels",
    "shifted": "listed more or less often",
    "moved": "moved to another source",
}
EDITS = {
    "formatting": "only formatting changed",
    "punctuation": "only punctuation changed",
    "shortened": "shortened",
    "extended": "extended",
    "revised": "revised",
    "replaced": "replaced by another text",
    "none": "gone, with no successor",
    "undecided": "can't tell: not read",
}
FOUND = {
    "overlap": "hold half or more of a test item",
    "some_overlap": "hold any part of a test item",
    "secrets": "hold a secret key or token",
    "bank_accounts": "hold a bank account number",
    "redundant": "would go if one of each group of near copies were kept",
}
"""Where the scan's own title would not do."""
MARKS = {"problem": "Problem", "unsure": "Unsure", "fine": "Fine"}

METHODS = {
    "personal data": (
        "Personal data and secrets",
        "Patterns find e-mail and IP addresses, phone, card and bank account numbers, keys and "
        "tokens. Check digits and official lists confirm them where there are any.",
    ),
    "near copies": (
        "Near copies",
        "Two texts are near copies if at least 80% of their five-word sequences are shared. Likely "
        "pairs are found by sampling, which can miss a few, and each is then checked exactly.",
    ),
    "near excluded": (
        "Near copies of excluded text",
        "The same test, between the texts that are trained on and those that are excluded.",
    ),
    "language": (
        "Language",
        "A statistical model reads passages from all over each text. Short texts, and those that "
        "mix languages, may be misjudged.",
    ),
    "license": (
        "Stated licence",
        "Licence tags, Creative Commons addresses and the words “all rights reserved” are compared "
        "with the label. A text that quotes such a statement is taken to make it.",
    ),
    "overlap": (
        "Test items",
        "An item is found if one document repeats at least half of its words, in sequences of 13 "
        "words or as a whole short field. A paraphrase or a translation is not found.",
    ),
    "edits": (
        "Edits",
        "A removed document is paired with an added one that has the same address or identifier, "
        "or else with one whose text is at least half alike.",
    ),
}
SEARCH = ("Text search", "A rule or a sample looks for these words or this pattern in each text.")

_REASONS = {
    "no_text": "with no text, such as pictures",
    "not_stored": "of which no copy was at hand",
    "damaged": "whose stored copy is damaged",
    "too_long": "too long to analyse",
}


class Reading(NamedTuple):
    """Of the newest version's documents that are trained on, by the analysis that read the least."""

    read: int
    unread: int
    reasons: str


def reading(values: Dossier) -> Reading | None:
    newest = len(values.versions) - 1
    coverages = [
        run["coverage"]
        for run in (values.texts.analyses if values.texts else ())
        if run["corpus"] == newest and run["method"]["name"] not in ("edits", "near excluded")
    ]
    if not coverages:
        return None
    least = min(coverages, key=lambda coverage: coverage["read"]["documents"])
    read = least["read"]["documents"]
    return Reading(read, values.versions[-1].documents - read, reasons(least, excluded_too=False))


def reasons(coverage: Json, *, excluded_too: bool = True) -> str:
    """Why some documents were not read."""
    return "; ".join(
        f"{coverage['unread'][name]['documents']:,} {_REASONS.get(name, why.reason)}"
        for why in Unread
        if (name := why.name.lower()) in coverage["unread"]
        and (excluded_too or why != Unread.EXCLUDED)
    )


def methods(values: Dossier) -> list[tuple[Json, list[Json]]]:
    """Each method, with its runs."""
    grouped: list[tuple[Json, list[Json]]] = []
    for run in values.analyses:
        if all(method != run["method"] for method, _ in grouped):
            own = [one for one in values.analyses if one["method"] == run["method"]]
            grouped.append((run["method"], own))
    return grouped


def probe_files(values: Dossier) -> list[Json]:
    """The `name` and `blake3` of each."""
    named = (run["method"]["parameters"].get("against") for run in values.analyses)
    return next(filter(None, named), [])


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def movement(figure: int, before: int) -> str:
    if figure == before:
        return "As in the earlier version."
    return f"{'Up' if figure > before else 'Down'} from {f'{before:,}' if before else 'none'}."


def share(part: int, whole: int) -> str:
    """A few are never rounded to none, nor most to all."""
    tenths = (2000 * part + whole) // (2 * whole)
    if part and not tenths:
        return "<0.1%"
    if part < whole and tenths == 1000:
        return ">99.9%"
    return f"{tenths // 10}.{tenths % 10}%"


def subject(run: Json, versions: int) -> str:
    """What a run's coverage is a part of."""
    documents = run["coverage"]["documents"]
    if run["method"]["name"] == "edits":
        return counted(documents, ("removed document", "added document")[run["corpus"]])
    when = (" earlier", " now")[run["corpus"]] if versions > 1 else ""
    return counted(documents, "document") + when


def drawn(charts: list[Chart]) -> list[Chart]:
    """Those in which some row has a label."""
    return [chart for chart in charts if not all(bar.is_remainder for bar in chart.bars)]


def undrawn(charts: list[Chart]) -> list[str]:
    columns = {chart.column for chart in drawn(charts)}
    return [title.lower() for column, title in CHARTS.items() if column not in columns]


def as_bars(counts: list[Count]) -> list[Bar]:
    return [Bar(one.kind, one.documents) for one in counts]
