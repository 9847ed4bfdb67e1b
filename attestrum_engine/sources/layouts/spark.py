"""What Spark, Hadoop and Dask write: parts, and markers beside them."""

import re

from attestrum_engine.manifest.recipe_rules import LAYOUTS, recut
from attestrum_engine.sources.listing import Listing, base_of, folder_of, folders_above

MARKS = r"_SUCCESS$|_temporary/"
MARKER = "a job's marker or unfinished work"

_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")
_NUMBERS = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d+")


def apply(listing: Listing) -> None:
    """The files must have their formats."""
    finished = {folder_of(name) for name in listing.ending("_SUCCESS")}
    if not finished and not any(file.format for file in listing.files):
        return
    _read_short_parts(listing, finished)
    parts = (
        file.name for file in listing.files if file.format or base_of(file.name).startswith("part-")
    )
    outputs = {above for folder in set(map(folder_of, parts)) for above in folders_above(folder)}

    def is_marker(name: str) -> bool:
        if base_of(name) in _MARKERS:
            return folder_of(name) in outputs
        return "/_temporary/" in f"/{name}" and "/attempt_" in name

    listing.drop(MARKER, lambda file: is_marker(file.name), LAYOUTS)


def _read_short_parts(listing: Listing, finished: set[str]) -> None:
    """A .json part with one record or none looks like an ordinary file. Its name tells."""

    def shape(name: str) -> str:
        return _NUMBERS.sub("0", base_of(name))

    shapes = {shape(file.name) for file in listing.files if file.format == "json_lines"}
    for index, file in enumerate(listing.files):
        if file.format or not file.name.endswith(".json"):
            continue
        is_part = base_of(file.name).startswith("part-")
        if shape(file.name) in shapes or (is_part and finished & {*folders_above(file.name)}):
            listing.files[index] = file._replace(format="json_lines")
            recut(LAYOUTS, listing.prefix + file.name)
