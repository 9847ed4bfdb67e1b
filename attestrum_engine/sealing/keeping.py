"""--keep: the columns that a block's rows take along, with nothing that may not be published."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.base.credentials import REMOVED, names_a_secret
from attestrum_engine.base.errors import UsageError, nearest
from attestrum_engine.base.messages import Option
from attestrum_engine.base.names import FIELD_PREFIX
from attestrum_engine.labels.secrets import publishable, publishable_column, suspect_pattern
from attestrum_engine.sealing.field_types import Seen
from attestrum_engine.sources import kept
from attestrum_engine.sources.documents import DocumentBatch
from attestrum_engine.sources.layouts.metadata import CAPTION_FIELDS
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import folded
from attestrum_engine.sources.skipped import MOST_FIELDS

_PROSE = "kept field"  # Cleaned as a label is that is neither a URL nor a name.


@dataclass
class Keeping:
    """What is known so far of the kept fields."""

    seen: defaultdict[str, Seen] = field(default_factory=lambda: defaultdict(Seen))
    names: set[str] = field(default_factory=set)
    """Fields of the records that lacked one, to offer in its place."""

    def update(self, other: "Keeping") -> None:
        for name, seen in other.seen.items():
            self.seen[name].update(seen)
        self._offer(other.names)

    def columns(
        self, documents: DocumentBatch, options: Options, cleaned: Counter[str]
    ) -> Iterator[tuple[str, pa.Array]]:
        """The values as text. `cleaned` counts the rows from which a secret was taken."""
        for path in options.keep:
            seen = self.seen[path]
            try:
                values = kept.values_of(documents, path, options.keep)
                if all(value is None for value in values):
                    self._offer(kept.names_in(documents))
                    continue
                _refuse_content(path, documents, options)
                texts, changes = _publishable_texts(values, seen)
            except RecursionError:
                problem = f"from here on, a value of {path} is nested too deeply to keep."
                raise documents.fault(0, problem) from None
            cleaned[FIELD_PREFIX + path] += changes
            yield FIELD_PREFIX + path, texts

    def require_values(self, coverage: Mapping[str, int], unsealed: Sequence[str]) -> None:
        """`coverage` says how many rows have a value in each column."""
        for path in sorted(self.seen):
            if not coverage.get(FIELD_PREFIX + path):
                others = sorted({*self.names, *unsealed} - {path})
                advice = nearest(path, others) if others else "These documents have no fields."
                raise UsageError(
                    Option("keep"), f" {path}: no record has a value in that field. {advice}"
                )

    def _offer(self, names: Iterable[str]) -> None:
        self.names = set(sorted(self.names.union(names))[:MOST_FIELDS])


def _refuse_content(path: str, documents: DocumentBatch, options: Options) -> None:
    """A file's content includes its caption, in a metadata file or in a sidecar."""
    for name in documents.chosen or options.content or CAPTION_FIELDS:
        shorter, longer = sorted((f"{folded(path)}.", f"{folded(name)}."), key=len)
        if longer.startswith(shorter):
            raise UsageError(
                Option("keep"),
                f" {path}: would copy content ({name}) into the sealed folder, which is made to be "
                "published. The store keeps content.",
            )


def _publishable_texts(values: list[Any], seen: Seen) -> tuple[pa.Array, int]:
    """Also returns how many of the values had to change."""
    if set(map(type, values)) <= {str, type(None)}:
        written = seen.spelt(values)
        texts = publishable_column(_PROSE, written)
        if texts is written:
            return texts, 0
        pairs = zip(written.to_pylist(), texts.to_pylist(), strict=True)
        return texts, sum(old != new for old, new in pairs)
    clean = _Cleaner(values).cleaned
    result = list(map(clean, values))
    return seen.spelt(result), sum(
        old is not new and old != new for old, new in zip(values, result, strict=True)
    )


class _Cleaner:
    """Takes secrets out of the text at any depth. Arrow screens all of it at once."""

    def __init__(self, values: list[Any]) -> None:
        texts: set[str] = set()
        _gather_texts(values, texts)
        self._changes = {
            text: new for text in _suspects(texts) if (new := publishable(_PROSE, text)) != text
        }

    def cleaned(self, value: Any) -> Any:
        if type(value) is str:
            return self._changes.get(value, value)
        if type(value) is kept.Typed:
            return kept.Typed(self.cleaned(value.value), value.declared)
        if type(value) is list:
            return list(map(self.cleaned, value))
        if type(value) is dict:
            return {self.cleaned(key): self._member(key, one) for key, one in value.items()}
        if type(value) is bytes:  # Some writers do not mark text as such.
            with suppress(UnicodeError):
                return str(publishable(_PROSE, value.decode())).encode()
        return value

    def _member(self, key: object, value: Any) -> Any:
        if value and type(value) is str and names_a_secret(str(key), value):
            return REMOVED
        return self.cleaned(value)


def _gather_texts(value: Any, texts: set[str]) -> None:
    if type(value) is str:
        texts.add(value)
    elif type(value) is kept.Typed:
        _gather_texts(value.value, texts)
    elif type(value) is dict:
        _gather_texts([*value, *value.values()], texts)
    elif type(value) is list:
        for item in value:
            _gather_texts(item, texts)


def _suspects(texts: set[str]) -> list[str]:
    listed = list(texts)
    encoded = pa.array([text.encode(errors="replace") for text in listed], pa.large_string())
    is_suspect = pc.match_substring_regex(encoded, suspect_pattern(_PROSE)).to_pylist()
    return list(compress(listed, is_suspect))
