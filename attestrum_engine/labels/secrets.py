"""What no label may hold: a credential, or a path that gives away where the corpus lay."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import pyarrow as pa

from attestrum_engine.base import credentials
from attestrum_engine.labels.licenses import spdx_expression

LOCAL_PATH = "[local path]"

NAMES = ("source_url", "source_dataset_id")
"""A path is no name for a source, so these are null in place of one."""
_FEW_VALUES, _SHORT_VALUE = 1000, 100
_ABSOLUTE = r"(?i:^(?:file:|/(?:[^/]|$)|~[/\\]|[a-z]:[/\\]|\\\\))"
# Other labels are prose, in which `/* MIT */` and `Disallow: /private/` are no one's files.
_PRIVATE = r"(?:file:/|/home/[\w.]|/Users/\w|/root/|~/|[A-Za-z]:\\\w|\\\\\w+\\)"
_PRIVATE_PATH = re.compile(rf"(?<![^\s\"'(]){_PRIVATE}[^\s\"')]*")
_ONLY_A_PATH = r"^(?:/[\w.-]+/[\w.]|[A-Za-z]:/)\S*$"


def publishable(label: str, value: str) -> str | None:
    """A label's value as it may be sealed."""
    if label in NAMES and re.match(_ABSOLUTE, value):
        return None
    if label in ("license_spdx", "exclusion_reason") and re.match(_ONLY_A_PATH, value):
        return LOCAL_PATH
    cleaned = credentials.without_credentials(value)
    if label != "source_url":
        cleaned = _PRIVATE_PATH.sub(LOCAL_PATH, cleaned)
    if label == "license_spdx" and cleaned != value:
        return spdx_expression(cleaned) or cleaned
    return cleaned


def publishable_recipe(value: object, key: str = "") -> object:
    """A recipe with its labels cleaned as the rows' are, so that it still gives the same rows."""
    if key in ("content", "keep", "map"):  # These name fields.
        return value
    if isinstance(value, dict):
        return {name: publishable_recipe(member, name) for name, member in value.items()}
    if isinstance(value, list):
        return [publishable_recipe(member, key) for member in value]
    if isinstance(value, str) and (cleaned := publishable(key, value.strip())) != value.strip():
        return cleaned
    return value


def displayable(label: str, value: str) -> str:
    """What to print of a label that was sealed without `publishable`."""
    if label == "source_url":  # The Rust tool's are paths, and the only names its documents have.
        return credentials.without_credentials(value)
    cleaned = publishable(label, value)
    return LOCAL_PATH if cleaned is None else cleaned


def suspect_pattern(label: str) -> str:
    """A pattern that each value to be cleaned matches, but for a `source_url` that is a path."""
    if label == "source_url":
        return credentials.SUSPECT
    return f"{credentials.SUSPECT}|{_ABSOLUTE}|{_PRIVATE}"


def all_plain(label: str, values: Sequence[str]) -> bool:
    """Whether these are few and short, and `changes_to` would suspect none of them."""
    if len(values) > _FEW_VALUES or any(len(value) > _SHORT_VALUE for value in values):
        return False
    return all(_is_plain(label, value) for value in values)


@lru_cache(1 << 13)
def _is_plain(label: str, value: str) -> bool:
    return value.isascii() and not re.search(suspect_pattern(label), value)


def changes_to(
    label: str, values: pa.Array, clean: Callable[[str, str], str | None]
) -> dict[str, str | None]:
    """The values that `clean` changes. Python sees only the distinct ones that look suspect."""
    import pyarrow.compute as pc  # Slow to load, and most reports need only `all_plain`.

    if not _has_suspect_byte(label, values):
        return {}
    candidates = values if label == "source_url" else values.unique()
    if len(candidates) <= _FEW_VALUES and all_plain(label, candidates.drop_null().to_pylist()):
        return {}
    is_suspect = pc.match_substring_regex(candidates, suspect_pattern(label))
    if not is_suspect.true_count:
        return {}
    suspects = candidates.filter(is_suspect).unique().to_pylist()
    return {old: new for old in suspects if (new := clean(label, old)) != old}


def _has_suspect_byte(label: str, values: pa.Array) -> bool:
    """Whether any value could match `suspect_pattern`. It is many times quicker than the pattern."""
    if values.type != pa.string():
        return True
    _, offsets, text = values.buffers()
    if not len(values) or not text:
        return False
    ends = memoryview(offsets).cast("B")[: 4 * (values.offset + len(values) + 1)].cast("i")
    data = text[ends[values.offset] : ends[-1]].to_pybytes()
    of_paths = b"" if label == "source_url" else b"/\\:"
    return any(byte in data for byte in credentials.SUSPECT_BYTES + of_paths)


def publishable_column(label: str, values: pa.Array) -> pa.Array:
    """A label's values as they may be sealed. It is `values` itself if nothing had to go."""
    import pyarrow.compute as pc

    changes = changes_to(label, values, publishable)
    if not changes:
        return values
    positions = pc.index_in(values, pa.array(changes.keys(), values.type))
    replacements = pa.array(changes.values(), values.type).take(positions)
    return pc.if_else(positions.is_valid(), replacements, values)


def without_local_paths(values: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    local = pc.match_substring_regex(values, _ABSOLUTE)
    return pc.if_else(local, None, values) if local.true_count else values
