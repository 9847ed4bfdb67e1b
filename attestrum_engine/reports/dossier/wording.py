"""Plain words for the engine's names, for a reader who has never used it."""

from typing import NamedTuple

from attestrum_engine.base.text import counted
from attestrum_engine.content.coverage import Unread
from attestrum_engine.reports.dossier.values import NOT_RECORDED, Bar, Chart, Count, Dossier, Json

MEANINGS = {
    "lost_opt_out": "The earlier version recorded a refusal of training for the same content.",
    "opted_out": "The source refused training, and the content was not excluded.",
    "also_excluded": "One copy was set aside, but the very same content is still there.",
    "near_excluded": "What was set aside is still there in nearly the same words.",
    "more_permissive": "The content is unchanged, but its licence label now allows more.",
    "wrong_license": "The text itself states other terms.",
    "leaked": "A model that has seen a test may score too well on it.",
    "partly_leaked": "It may be a question without its answer.",
    "secrets": "A model may repeat them. Whether they still work was not tested.",
    "personal_data": "E-mail or IP addresses, or phone, card or bank account numbers.",
    "large_clusters": "Repeated text is more often memorised.",
    "wrong_language": "The text is in another language.",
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
    "opt_out": "An opt-out is a source’s signal that it refuses training. "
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
    "near excluded": (
        "Near copies of excluded text",
        "The test for near copies, between the texts that are trained on and the excluded ones.",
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
    "not_stored": "with no copy at hand",
    "damaged": "whose stored copy is damaged",
    "purged": "erased from the store",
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


def methods(values: Dossier) -> list[tuple[Json, str]]:
    """Each method, with what it read."""
    runs, distinct = sorted(values.analyses, key=lambda run: run["corpus"]), list[Json]()
    for run in runs:
        if run["method"] not in distinct:
            distinct.append(run["method"])
    places = {name: place for place, name in enumerate(METHODS)}
    distinct.sort(key=lambda method: places.get(method["name"], len(places)))
    return [
        (method, " ".join(_read(run, values) for run in runs if run["method"] == method))
        for method in distinct
    ]


def _read(run: Json, values: Dossier) -> str:
    coverage = run["coverage"]
    noun, when = "document", ""
    if run["method"]["name"] == "edits":
        noun = ("removed document", "added document")[run["corpus"]]
    elif len(values.versions) > 1:
        when = (" of the earlier version", " of the current version")[run["corpus"]]
    unread = f" (not read: {reasons(coverage)})" if coverage["unread"] else ""
    whole = counted(coverage["documents"], noun)
    return f"It read {coverage['read']['documents']:,} of {whole}{when}{unread}."


def probe_files(values: Dossier) -> list[Json]:
    """The `name` and `blake3` of each."""
    named = (run["method"]["parameters"].get("against") for run in values.analyses)
    return next(filter(None, named), [])


def movement(figure: int, before: int) -> str:
    if figure == before:
        return "As in the earlier version."
    return f"{'Up' if figure > before else 'Down'} from {f'{before:,}' if before else 'none'}."


def part_from(some: int, documents: int) -> str:
    if some == documents:
        return "It is from" if documents == 1 else "All are from"
    return f"{some:,} of the {documents:,} documents {'is' if some == 1 else 'are'} from"


def share(part: int, whole: int) -> str:
    """A share with one decimal. A few are never rounded to none, nor most to all."""
    tenths = (2000 * part + whole) // (2 * whole)
    if part and not tenths:
        return "<0.1%"
    if part < whole and tenths == 1000:
        return ">99.9%"
    return f"{tenths // 10}.{tenths % 10}%"


def drawn(charts: list[Chart]) -> list[Chart]:
    """The charts in which some row has a label."""
    return [chart for chart in charts if not all(bar.is_remainder for bar in chart.bars)]


def undrawn(charts: list[Chart]) -> list[str]:
    """The titles of the charts that are left out."""
    columns = {chart.column for chart in drawn(charts)}
    return [title.lower() for column, title in CHARTS.items() if column not in columns]


def unknowns(values: Dossier) -> list[str]:
    """What was not recorded or looked for, so that few findings don't pass for a clean corpus."""
    rows, sentences, never = values.versions[-1].included_rows, list[str](), list[str]()
    bars = {chart.column: chart.bars for chart in values.charts}
    for column, noun in ("license_spdx", "licence"), ("opt_out", "opt-out signals"):
        own = bars.get(column, [Bar(NOT_RECORDED, rows, is_remainder=True)])
        lacking = sum(bar.count for bar in own if bar.is_remainder and bar.label == NOT_RECORDED)
        if lacking and lacking == rows:
            never.append("a licence" if column == "license_spdx" else noun)
        elif lacking:
            verb = "records" if lacking == 1 else "record"
            sentences.append(
                f"{counted(lacking, 'row')} ({share(lacking, rows)}) {verb} no {noun}."
            )
    if never:
        sentences.insert(0, f"No row records {' or '.join(never)}.")
    if not probe_files(values):
        sentences.append("No test items were looked for.")
    if len(values.versions) == 1:
        sentences.append("No earlier version was compared.")
    return sentences


def as_bars(counts: list[Count]) -> list[Bar]:
    return [Bar(one.kind, one.documents) for one in counts]
