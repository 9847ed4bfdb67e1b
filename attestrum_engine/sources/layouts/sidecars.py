"""Samples, as WebDataset has them: 0001.json labels 0001.jpg, 0001.seg.png and itself."""

from collections.abc import Collection
from typing import Any

from attestrum_engine.labels.media import mime_type
from attestrum_engine.sources.json_objects import object_in
from attestrum_engine.sources.listing import Listing

OF_ONE_FILE = ("mime_type", "modality")  # They can't be true of a whole sample.


def apply(listing: Listing) -> None:
    if sidecars := pairs(list(listing.names())):
        listing.files = [
            file._replace(sidecar=listing.get(sidecars[file.name]))
            if file.name in sidecars and not file.format
            else file
            for file in listing.files
        ]


def pairs(names: Collection[str]) -> dict[str, str]:
    """The sidecar of each file that has one. A .json file that stands alone is not one."""
    by_stem = {name[:-5]: name for name in names if name.endswith(".json")}
    sidecars: dict[str, str] = {}
    for name in names if by_stem else ():
        if name.endswith((".json", "/")):
            continue
        stem, start = name, name.rfind("/") + 1
        while stem not in by_stem and (dot := stem.rfind(".", start)) > start:
            stem = stem[:dot]
        if sidecar := by_stem.get(stem):
            sidecars[name] = sidecars[sidecar] = sidecar
    return sidecars


def of_media(names: Collection[str]) -> set[str]:
    """The sidecars of images, sound and video. Whatever they hold, they are not shards."""
    return {sidecar for name, sidecar in pairs(names).items() if is_media(name)}


def is_media(name: str) -> bool:
    return (mime_type(name) or "").startswith(("image/", "audio/", "video/"))


def sample_key(name: str) -> str:
    """A file and its sidecar have the same."""
    dot = name.find(".", name.rfind("/") + 2)
    return name if dot < 0 else name[:dot]


def fields_in(data: bytes) -> dict[str, Any] | None:
    """None if it is broken."""
    fields = object_in(data)
    if fields:
        for name in OF_ONE_FILE:
            fields.pop(name, None)
    return fields
