"""A dataset's card, its licence and its writer's notes, which are about the documents."""

import re
from collections.abc import Collection

from attestrum_engine.manifest.recipe_rules import EXACT_CARDS, recut
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.layouts.sidecars import is_media
from attestrum_engine.sources.listing import Listing, base_of

CARD = "a dataset's card or metadata"

# In capitals it may say more, as LICENSE-APACHE-2.0 does. Otherwise only a language or a licence.
_IN_CAPITALS = r"(README|LICEN[CS]E)[-\w]*(\.([A-Z\d][-A-Z\d]*|[a-z]{2}(-[A-Za-z]+)?))*"
_IN_ANY_CASE = r"(readme|licen[cs]es?)([-_.]([a-z]{2}([-_][a-z]{2,4})?|mit|bsd|apache|data|code))?"
_PROSE = r"\.(md|markdown|txt|rst|html?|pdf)"
_NOTES = r"(dataset_infos?|state|dataset_dict)\.json"
_CARD = re.compile(rf"({_IN_CAPITALS}|(?i:{_IN_ANY_CASE}))(?i:{_PROSE})?|(?i:{_NOTES})")
_SHARD_NOTES = re.compile(r".*_info.*\.json", re.IGNORECASE)
_LOOKS_LIKE_CARD = re.compile(r"readme.*|licen[cs]e.*|.*_info.*\.json", re.IGNORECASE)


def apply(listing: Listing, labelled: Collection[str]) -> None:
    has_shards = any(file.format for file in listing.files)

    def is_card(file: SourceFile) -> bool:
        base = base_of(file.name)
        if file.format or file.name in labelled:
            return False
        if _CARD.fullmatch(base):
            return not is_media(base)
        return has_shards and bool(_SHARD_NOTES.fullmatch(base))

    listing.drop(CARD, is_card, None)
    for file in listing.files:
        if not file.format and file.name not in labelled and looks_like_card(file):
            recut(EXACT_CARDS, listing.prefix + file.name)


def looks_like_card(file: SourceFile) -> bool:
    """Recipe 1 skipped all these."""
    return bool(_LOOKS_LIKE_CARD.fullmatch(base_of(file.name)))
