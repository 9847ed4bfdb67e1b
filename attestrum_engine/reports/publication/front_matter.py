"""The card's YAML. The Hub refuses values that it does not know, so no label gets in as written."""

import json
import re
from collections.abc import Iterable, Iterator

from attestrum_engine.base.names import PUBLICATION_VERSION, PUBLISHED_MANIFEST
from attestrum_engine.labels.languages import exact_tag
from attestrum_engine.labels.licenses import spdx_expression
from attestrum_engine.reports.publication.facts import Publication

HUB_LICENCES = frozenset(
    """afl-3.0 agpl-3.0 apache-2.0 artistic-2.0 bigcode-openrail-m bigscience-bloom-rail-1.0
    bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc
    cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0
    cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0
    cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0
    creativeml-openrail-m deepfloyd-if-license ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 gemma
    gfdl gpl gpl-2.0 gpl-3.0 isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr llama2 lppl-1.3c mit mpl-2.0 ms-pl
    ncsa odbl odc-by ofl-1.1 openrail openrail++ osl-3.0 pddl postgresql unknown unlicense wtfpl
    zlib""".split()  # noqa: SIM905
)
"""From the Hub's page on licences. Adding one changes cards, and so needs a new format version."""

_HUB_SPELLINGS = {
    r"([al]?gpl-\d\.\d)(-only|-or-later|\+)": r"\1",
    r"(gfdl|odc-by|odbl|pddl|c-uda)-\d.*": r"\1",
    "lgpllr": "lgpl-lr",
}
_PRIVATE_LANGUAGE = "q[a-t][a-z]"
_POWERS = ("1K", "10K", "100K", "1M", "10M", "100M", "1B", "10B", "100B", "1T")


def front_matter(publication: Publication) -> str:
    licences = _distinct(name for label in publication.licences for name in _hub_names(label))
    tags = _distinct(filter(None, map(exact_tag, publication.labels["language"])))
    codes = _distinct(tag.partition("-")[0] for tag in tags)
    values = {
        "pretty_name": publication.stated.name,
        "license": licences[0] if len(licences) == 1 else licences,
        "language": [code for code in codes if not re.fullmatch(_PRIVATE_LANGUAGE, code)],
        "language_bcp47": [tag for tag in tags if "-" in tag],
        "size_categories": [size_category(publication.composition.rows)],
        "tags": ["attestrum", "provenance", "croissant"],
        # Or the Hub's viewer and `datasets` take the JSON files for the data, and fail.
        "configs": [{"config_name": "manifest", "data_files": PUBLISHED_MANIFEST}],
    }
    # JSON is YAML, and its quotes keep Norwegian, `no`, from being read as false.
    lines = [f"{key}: {json.dumps(value)}" for key, value in values.items() if value]
    return "\n".join(["---", f"# {PUBLICATION_VERSION}", *lines, "---"])


def size_category(rows: int) -> str:
    if rows < 1000:
        return "n<1K"
    power = len(str(rows)) - len("1000")
    return f"{_POWERS[power]}<n<{_POWERS[power + 1]}" if power + 1 < len(_POWERS) else "n>1T"


def _hub_names(label: str) -> Iterator[str]:
    """One for each licence of an expression. With an exception, it is another licence."""
    expression = spdx_expression(label)
    terms = re.split(" AND | OR ", re.sub("[()]", "", expression)) if expression else [label]
    for term in terms:
        name = term.lower()
        for pattern, spelling in _HUB_SPELLINGS.items():
            if expression and " " not in name and (match := re.fullmatch(pattern, name)):
                name = match.expand(spelling)
        yield name if name in HUB_LICENCES else "other"


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
