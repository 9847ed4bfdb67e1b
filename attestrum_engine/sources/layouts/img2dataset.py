"""img2dataset's output: beside each shard, its counts and a table that repeats its sidecars."""

import re

from attestrum_engine.manifest.recipe_rules import LAYOUTS
from attestrum_engine.sources.listing import Listing

MARKS = r"\d+_stats\.json$"
LOG = "img2dataset's log of a shard"

_STATS = re.compile(r"((?:.*/)?\d+)_stats\.json")


def apply(listing: Listing) -> None:
    chosen = {file.name for file in listing.files}
    logs = set()
    for stats in filter(None, map(_STATS.fullmatch, listing.names())):
        shard = stats[1]
        if not listing.may_hold(f"{shard}.parquet"):
            continue
        logs.add(stats[0])
        if f"{shard}.tar" in chosen or listing.seals_from(f"{shard}/"):
            logs.add(f"{shard}.parquet")  # Otherwise the table holds the images, or was asked for.
    listing.drop(LOG, lambda file: file.name in logs, LAYOUTS)
