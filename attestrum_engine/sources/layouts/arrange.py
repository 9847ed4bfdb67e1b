"""What the files of a tree are to each other: shards, their description, or files and labels."""

import re
from itertools import chain

from attestrum_engine.base.errors import AttestrumError, UsageError
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.base.text import counted
from attestrum_engine.manifest.recipe_rules import EXACT_CARDS, refusal
from attestrum_engine.sources.classify import ARCHIVE_FORMATS, classified
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.layouts import (
    cards,
    delta,
    hive,
    img2dataset,
    metadata,
    saved_dataset,
    sidecars,
    spark,
    unread,
)
from attestrum_engine.sources.listing import Listing
from attestrum_engine.sources.options import EveryField, Options

_DESCRIBED = (unread, delta, saved_dataset, img2dataset)
"""Each has `apply(listing)`, and `MARKS`: a pattern for the names that show the layout."""

_MARKS = "|".join(layout.MARKS for layout in (*_DESCRIBED, metadata, spark))
_IS_MARK = re.compile(f"/(?:{_MARKS})").search


def shows_layout(name: str) -> bool:
    """Whether this file may change how others in its tree are read."""
    return bool(_IS_MARK(f"/{name}"))


def arranged(
    listing: Listing, options: Options, *, glob_prefix: str = "", is_archive: bool = False
) -> list[SourceFile]:
    """The files to seal, each with its recorded name, its format and its labels."""
    has_marks = any(map(shows_layout, chain(listing.names(), (one.name for one in listing.passed))))
    if has_marks and not options.whole_files:
        for layout in _DESCRIBED:
            layout.apply(listing)
    described = metadata.apply(listing, options) if has_marks else metadata.Metadata()
    if not options.whole_files:
        whole = sidecars.of_media([file.name for file in listing.files]) | described.names
        listing.files = [
            file if file.name in whole else classified(file, options) for file in listing.files
        ]
        spark.apply(listing)
        if described.is_dataset or options.recipe or any(file.format for file in listing.files):
            cards.apply(listing, described.names)
            if not isinstance(options, EveryField):
                _refuse_mixture(listing, is_archive)
    sidecars.apply(listing)

    files = []
    for file in described.with_captions(listing):
        if file.format and file.format in ARCHIVE_FORMATS.values():
            file = file._replace(glob_prefix=f"{glob_prefix}{file.name}/")
        if listing.prefix:
            file = SourceFile(file.location, listing.prefix + file.name, *file[2:])
        files.append(hive.with_partitions(file))
    return files


def _refuse_mixture(listing: Listing, is_archive: bool) -> None:
    shards = [file for file in listing.files if file.format]
    plain = [file for file in listing.files if not file.format]
    if not shards or not plain:
        return
    if is_archive:
        advice = Message(
            "Choose with ",
            Option("include"),
            " or ",
            Option("exclude"),
            ", or unpack it and use ",
            Option("whole_files", True),
        )
    else:
        advice = Message(
            "Seal every file as it is with ",
            Option("whole_files", True),
            ", choose with ",
            Option("include"),
            " or ",
            Option("exclude"),
            ", or name a folder further down",
        )
    error: AttestrumError = UsageError(
        f"{listing.shown}: mixes {counted(len(shards), 'file')} of records or members, such as "
        f"{shards[0].name}, with {counted(len(plain), 'ordinary file')}, such as {plain[0].name}. ",
        advice,
        ".",
    )
    raise refusal(EXACT_CARDS, error) if all(map(cards.looks_like_card, plain)) else error
