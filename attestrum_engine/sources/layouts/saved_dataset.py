"""Hugging Face's `save_to_disk`: state.json names the shards, and dataset_dict.json the splits."""

import re

import msgspec

from attestrum_engine.manifest.recipe_rules import LAYOUTS
from attestrum_engine.sources.layouts.descriptions import broken, parsed, require
from attestrum_engine.sources.listing import Listing, base_of, folder_of

MARKS = r"(?:state|dataset_dict|dataset_info)\.json$"
STALE = "a cache, or not part of the saved dataset"

_CACHE = re.compile(r"cache-[0-9a-f]+(_\d+_of_\d+)?\.arrow")


class _DataFile(msgspec.Struct):
    filename: str


class _State(msgspec.Struct):
    data_files: list[_DataFile] = msgspec.field(name="_data_files")
    indices: list[_DataFile] | None = msgspec.field(name="_indices_data_files", default=None)


class _DatasetDict(msgspec.Struct):
    splits: list[str]


def apply(listing: Listing) -> None:
    stale_splits = _stale_splits(listing)
    shards: dict[str, set[str]] = {}
    for name in listing.ending("state.json"):
        folder = folder_of(name)
        if folder in stale_splits or not listing.seals_from(folder):
            continue
        if (file := listing.get(name)) and (state := parsed(file, _State)):
            if state.indices:
                raise broken(file, "selects rows by an index. Load the dataset, and save it again")
            shards[folder] = {folder + one.filename for one in state.data_files}
            for shard in sorted(shards[folder]):
                require(listing, shard, file)
    # The library's own cache has no state.json.
    cached = set(map(folder_of, listing.ending("dataset_info.json")))

    def is_stale(name: str) -> bool:
        folder = folder_of(name)
        if not name.endswith(".arrow"):
            return False
        if folder in shards:
            return name not in shards[folder]
        return folder in stale_splits or bool(folder in cached and _CACHE.fullmatch(base_of(name)))

    listing.drop(STALE, lambda file: is_stale(file.name), LAYOUTS)


def _stale_splits(listing: Listing) -> set[str]:
    """The folders that an earlier save left, and dataset_dict.json no longer names."""
    saved = set(map(folder_of, listing.ending("state.json")))
    stale = set()
    for name in listing.ending("dataset_dict.json"):
        top, file = folder_of(name), listing.get(name)
        if file and listing.seals_from(top) and (described := parsed(file, _DatasetDict)):
            splits = {f"{top}{split}/" for split in described.splits}
            for split in sorted(splits):
                require(listing, f"{split}state.json", file)
            stale |= {one for one in saved - splits if one != top and folder_of(one[:-1]) == top}
    return stale
