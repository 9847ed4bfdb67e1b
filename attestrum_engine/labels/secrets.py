"""What no label may hold: a credential, or a path that gives away where the corpus lay."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine import credentials
from attestrum_engine.labels.licenses import spdx_expression

LOCAL_PATH = "[local path]"

_NAMES = ("source_url", "source_dataset_id")
"""A path is no name for a source, so these are null in place of one."""
_ABSOLUTE = r"(?i:^(?:file:|/(?:[^/]|$)|~[/\\]|[a-z]:[/\\]|\\\\))"
# Other labels are prose, in which `/* MIT */` and `Disallow: /private/` are no one's files.
_PRIVATE = r"(?:file:/|/home/[\w.]|/Users/\w|/root/|~/|[A-Za-z]:\\\w|\\\\\w+\\)"
_PRIVATE_PATH = re.compile(rf"(?<![^\s\"'(]){_PRIVATE}[^\s\"')]*")
_ONLY_A_PATH = r"^(?:/[\w.-]+/[\w.]|[A-Za-z]:/)\S*$"


def publishable(label: str, value: str) -> str | None:
    """A label's value as it may be sealed."""
    if label in _NAMES and re.match(_ABSOLUTE, value):
        return None
    if label in ("license_spdx", "exclusion_reason") and re.match(_ONLY_A_PATH, value):
        return LOCAL_PATH
    cleaned = credentials.without_credentials(value)
    if label != "source_url":
        cleaned = _PRIVATE_PATH.sub(LOCAL_PATH, cleaned)
    if label == "license_spdx" and cleaned != value:
        return spdx_expression(cleaned) or cleaned
    return cleaned


def publishable_column(label: str, values: pa.Array) -> pa.Array:
    """`values` itself, if nothing had to go. Python sees only the distinct values that look suspect."""
    if label == "source_url":
        candidates, pattern = values, credentials.SUSPECT
    else:
        candidates = values.unique()
        pattern = f"{credentials.SUSPECT}|{_ABSOLUTE}|{_PRIVATE}"
    is_suspect = pc.match_substring_regex(candidates, pattern)
    if not is_suspect.true_count:
        return values
    suspects = candidates.filter(is_suspect).unique().to_pylist()
    changes = {old: new for old in suspects if (new := publishable(label, old)) != old}
    if not changes:
        return values
    positions = pc.index_in(values, pa.array(changes.keys(), values.type))
    replacements = pa.array(changes.values(), values.type).take(positions)
    return pc.if_else(positions.is_valid(), replacements, values)


def without_local_paths(values: pa.Array) -> pa.Array:
    local = pc.match_substring_regex(values, _ABSOLUTE)
    return pc.if_else(local, None, values) if local.true_count else values
