"""The fields of a crawled page: the labels and signals that its headers give, and any that an option names."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

import pyarrow as pa

from attestrum_engine.labels.fields import LABELS
from attestrum_engine.manifest.recipe_rules import CRAWL_HEADERS
from attestrum_engine.manifest.signals import REQUIRED
from attestrum_engine.sources.documents import DocumentBatch
from attestrum_engine.sources.kept import KEPT, KeptValues
from attestrum_engine.sources.labelling.relabelled import Relabelled
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import folded

Headers = Mapping[str, list[str]]
"""The values of each header, by its folded name."""

_folded = lru_cache(maxsize=4096)(folded)

_SIGNAL_HEADERS = {
    "tdmrep_policy_url": "tdm_policy",
    "aipref_usage_pref": "content_usage",
    "cloudflare_ai_train": "content_signal",
}
_ALL_SIGNAL_HEADERS = ("tdm_reservation", "x_robots_tag", *_SIGNAL_HEADERS.values())
_HEADER_LABELS = (
    "language",
    "tdmrep_reservation",
    "robots_disallow",
    "robots_user_agent",
    *_SIGNAL_HEADERS,
)
_IS_CRAWLED = "WARC-Type"  # A field that every page has.

_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_AGENT = re.compile(r"\s*([\w.*-]+)\s*:(.*)")


def crawl_fields(warc: Headers, http: Headers | None, options: Options) -> dict[str, object]:
    """A server chooses its headers' names, so one called `License` or `Included` feeds no label unasked."""
    of_record, of_page = warc, http or {}
    mime_type = (of_record if http is None else of_page).get("content_type", [None])[0]
    languages = of_record.get("warc_identified_content_language", [""])[0]
    fields: dict[str, object] = {
        "source_url": of_record.get("warc_target_uri", [None])[0],
        "fetched_at": of_record.get("warc_date", [None])[0],
        "mime_type": mime_type,
        _IS_CRAWLED: of_record["warc_type"][0],
        "language": languages.partition(",")[0] or None,
        **_signals(of_page, mime_type or ""),
    }

    def header(name: str) -> str | None:
        key = folded(name)
        # A page can't speak for the crawler.
        values = (
            of_record.get(key)
            if key.startswith("warc_")
            else of_page.get(key) or of_record.get(key)
        )
        return ", ".join(values) if values else None

    for label, name in options.map.items():
        if (written := header(name)) is not None:
            fields[name] = written.partition(",")[0] if label == "language" else written
    if options.keep:
        fields[KEPT] = KeptValues({name: header(name) for name in options.keep})
    return fields


def note_header_labels(documents: DocumentBatch, options: Options, relabelled: Relabelled) -> None:
    """Release 0.1.0 left each of these at its default."""
    if not relabelled.wants(CRAWL_HEADERS) or documents.chosen or not documents.field(_IS_CRAWLED):
        return
    defaults = REQUIRED | options.labels()
    for label in _HEADER_LABELS:
        if (values := documents.field(label)) is not None:
            was = pa.repeat(pa.scalar(defaults.get(label), LABELS[label].type), len(values))
            relabelled.note(CRAWL_HEADERS, label, values.is_valid(), was)


def by_name(headers: Iterable[tuple[str, str]]) -> Headers:
    values: dict[str, list[str]] = {}
    for name, value in headers:
        values.setdefault(_folded(name), []).append(value.strip())
    return values


def _signals(headers: Headers, mime_type: str) -> dict[str, object]:
    if headers.keys().isdisjoint(_ALL_SIGNAL_HEADERS):
        return {}
    signals: dict[str, object] = {
        signal: ", ".join(headers[name])
        for signal, name in _SIGNAL_HEADERS.items()
        if name in headers
    }
    # TDMRep knows only 0 and 1. Where a server sends both, the reservation stands.
    reservations = set(re.split(r'[\s,;"]+', ",".join(headers.get("tdm_reservation", ()))))
    if known := reservations & {"0", "1"}:
        signals["tdmrep_reservation"] = max(known)
    refusals = {"noai", "noimageai"} if mime_type.lower().startswith("image/") else {"noai"}
    if agents := _agents_told(refusals, headers.get("x_robots_tag", ())):
        signals["robots_disallow"] = "true"
        signals["robots_user_agent"] = "*" if "*" in agents else ", ".join(sorted(agents))
    return signals


def _agents_told(refusals: set[str], tags: Iterable[str]) -> set[str]:
    """In `X-Robots-Tag: somebot: noindex, noai`, the rules after a name are for that crawler."""
    agents = set()
    for tag in tags:
        agent = "*"
        for rule in tag.split(","):
            named = _AGENT.fullmatch(rule)
            if named and named[1].lower() not in _RULES_WITH_VALUES:
                agent, rule = named[1], named[2]
            if not refusals.isdisjoint(re.split(r"[\s;]+", rule.lower())):
                agents.add(agent)
    return agents
