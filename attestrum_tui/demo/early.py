"""The first two versions.

Between them a cookie notice is de-duplicated, a forum is dropped, synthetic text grows, some
encyclopedia pages are edited, and a recipe site's licence quietly loses its non-commercial term.
"""

from dataclasses import dataclass, replace

from attestrum_tui.demo.prose import Dice

Record = dict[str, object]

TOPICS = (
    "tides",
    "lichen",
    "bridges",
    "sourdough",
    "glaciers",
    "beekeeping",
    "typefaces",
    "canals",
    "comets",
    "looms",
    "orchards",
    "clocks",
)
SENTENCES = {
    "en": (
        "The oldest notes on {topic} fill {n} pages.",
        "A survey of {topic} took {n} days, most of them wet.",
        "Beginners often underrate how slowly {topic} can change.",
        "Of the records on {topic}, {n} have been checked twice.",
        "The study of {topic} rewards patience more than equipment.",
    ),
    "de": (
        "Zum Thema {topic} gibt es {n} ältere Berichte.",
        "Die Erhebung zu {topic} dauerte {n} Tage.",
        "Wer sich mit {topic} befasst, braucht vor allem Geduld.",
    ),
    "fr": ("Le dossier {topic} compte {n} pages.", "L’enquête sur {topic} a duré {n} jours."),
    "ja": ("{topic} についての記録は {n} 件あります。", "{topic} の調査には {n} 日かかりました。"),
}
NOTICE = "This site uses cookies. By reading on, you accept them."


@dataclass(frozen=True)
class Site:
    domain: str
    pages: int
    dataset: str
    source_type: str | None
    licence: str | None
    languages: tuple[str, ...]


ENCYCLOPEDIA = Site(
    "encyclopedia.example",
    620,
    "open-encyclopedia",
    "public_dataset",
    "CC-BY-SA-4.0",
    ("en", "en", "de", "fr", "ja"),
)
RECIPES = Site("recipes.example", 180, "web-crawl", "crawl", "CC-BY-NC-4.0", ("en", "en", "fr"))
FORUM = Site("forum.example", 210, "web-crawl", "crawl", None, ("en", "de"))
GAZETTE = Site("gazette.example", 260, "web-crawl", "crawl", None, ("en", "en", "de"))
TUTOR = Site("tutor.example", 60, "generated-lessons", "synthetic", "CC0-1.0", ("en",))
SITES = (
    ENCYCLOPEDIA,
    RECIPES,
    FORUM,
    GAZETTE,
    TUTOR,
    Site("tagblatt.example", 140, "web-crawl", "crawl", None, ("de",)),
    Site(
        "journal.example",
        190,
        "licensed-journals",
        "private_licensed",
        "LicenseRef-Journal",
        ("en",),
    ),
    Site("fieldnotes.example", 240, "web-crawl", "crawl", "CC-BY-4.0", ("en", "fr", "ja")),
    Site("attic.example", 45, "loose-ends", None, "MIT", ("en",)),
)


def _page(site: Site, number: int) -> Record:
    below = Dice(f"{site.domain}/{number}").below
    language, topic = site.languages[below(len(site.languages))], TOPICS[below(len(TOPICS))]
    sentences = SENTENCES[language]
    paragraphs = [
        " ".join(
            sentences[below(len(sentences))].format(topic=topic, n=2 + below(900))
            for _ in range(2 + below(3))
        )
        for _ in range(1 + below(3) * below(6))
    ]
    opts_out = site is GAZETTE and number % 5 == 0
    is_excluded = opts_out and number % 4 != 0
    return {
        "text": "\n\n".join([f"{topic.title()}, no. {number}", *paragraphs]),
        "url": f"https://{site.domain}/{topic}/{number}",
        "language": None if below(40) == 0 else language,
        "license": site.licence,
        "source": site.dataset,
        "source_type": site.source_type,
        "fetched_at": f"{2022 + below(4)}-{1 + below(12):02}-{1 + below(28):02}",
        "robots_disallow": opts_out,
        "included": not is_excluded,
        "exclusion_reason": "robots.txt" if is_excluded else None,
    }


def _notices(count: int) -> list[Record]:
    sites = [(GAZETTE, RECIPES, GAZETTE, FORUM)[number % 4] for number in range(count)]
    return [
        _page(site, 1)
        | {
            "text": NOTICE,
            "url": f"https://{site.domain}/consent/{number}",
            "language": "en",
            "license": None,
        }
        for number, site in enumerate(sites)
    ]


def _edited(page: Record) -> Record:
    text = (
        str(page["text"]).replace("patience", "care").replace("most of them wet", "all of them dry")
    )
    return page | {"text": f"{text}\n\nThis page was corrected after a reader wrote in."}


def versions() -> tuple[list[Record], list[Record]]:
    old = [_page(site, number) for site in SITES for number in range(1, site.pages + 1)]
    new = []
    for site in SITES:
        pages = {TUTOR: 420, FORUM: 0}.get(site, site.pages)
        for number in range(1, pages + 1):
            page = _page(replace(site, licence="CC-BY-4.0") if site is RECIPES else site, number)
            new.append(_edited(page) if site is ENCYCLOPEDIA and number % 15 == 0 else page)
    return old + _notices(120), new + _notices(3)
