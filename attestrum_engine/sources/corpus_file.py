"""corpus.toml: the Rust tool's [corpus] and [[entry]], and our [[source]] and [[exclude]]."""

from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.names import FIELD_PREFIX
from attestrum_engine.base.settings import Settings, convert, parse_toml
from attestrum_engine.manifest.recipe_rules import EXACT_FILTERS, refusal
from attestrum_engine.sources.options import Labels, Options

if TYPE_CHECKING:
    from attestrum_engine.filters.condition import Condition

CORPUS_FILE = "corpus.toml"


class Header(Settings, frozen=True):
    name: str | None = None
    source_date_epoch: int | None = None
    keep: tuple[str, ...] = ()
    """For every source."""


class Entry(Labels, frozen=True, kw_only=True):
    source_url: str
    """One file, relative to corpus.toml, to seal whole."""


class Source(Options, frozen=True, kw_only=True):
    path: str
    """A file, a folder or a glob, relative to corpus.toml."""


class ExcludeTable(Settings, frozen=True):
    where: str
    reason: str


class Exclusion(NamedTuple):
    where: str
    reason: str
    kept: tuple[str, ...] = ()
    """The fields that any source of its corpus.toml keeps."""

    def condition(self) -> "Condition":
        return _parsed(self.where, self.kept)


@cache
def _parsed(where: str, kept: tuple[str, ...]) -> "Condition":
    from attestrum_engine.filters.columns.declared import sealing_columns
    from attestrum_engine.filters.sql.parsing import parse_filter

    try:
        return parse_filter(where, sealing_columns(kept).types, may_read_lists=False)
    except UsageError as error:  # An earlier release may have taken it.
        if _reads_content(where, kept):
            raise UsageError(
                f"{where}: [[exclude]] sees only labels, since what is found in content is read from "
                "the store after sealing. Hold the seal to a policy, or take the documents out of "
                "the corpus: `attestrum list` finds them with this filter."
            ) from None
        if FIELD_PREFIX in where.lower():
            error = UsageError(
                f"{error} [[exclude]] sees the fields that are kept, and each as text, which CAST can convert."
            )
        raise refusal(EXACT_FILTERS, error) from None


def _reads_content(where: str, kept: tuple[str, ...]) -> bool:
    from attestrum_engine.filters.columns.column import Columns
    from attestrum_engine.filters.columns.content import OF_EDITS
    from attestrum_engine.filters.columns.declared import columns_of, sealing_columns
    from attestrum_engine.filters.sql.parsing import parse_filter

    columns = Columns([*columns_of([]).values(), *OF_EDITS, *sealing_columns(kept).values()])
    with suppress(UsageError):
        return bool(
            columns.of_content(parse_filter(where, columns.types, may_read_lists=False).columns)
        )
    return False


class CorpusFile(Settings, frozen=True):
    corpus: Header = Header()
    entry: tuple[Entry, ...] = ()
    source: tuple[Source, ...] = ()
    exclude: tuple[ExcludeTable, ...] = ()


_OPTION_NAMES = {"license": "license_spdx", "dataset": "source_dataset_id"}


def parse_corpus_file(data: bytes, name: str) -> CorpusFile:
    tables = parse_toml(data, name)
    for kind in "entry", "source":
        if isinstance(tables.get(kind), list):
            tables[kind] = [
                _regular(table, name) if isinstance(table, dict) else table
                for table in tables[kind]
            ]
    if isinstance(tables.get("corpus"), dict):
        tables["corpus"] = _regular(tables["corpus"], name)
    return convert(tables, CorpusFile, name, Header, Entry, Source, ExcludeTable)


def _regular(table: dict[str, object], name: str) -> dict[str, object]:
    """A table may spell a key as the command line does, and give one value for a list."""
    regular: dict[str, object] = {}
    for written, value in table.items():
        key = _OPTION_NAMES.get(written, written.replace("-", "_"))
        if key in regular:
            raise UsageError(f"{name}: one table sets {key} twice.")
        if key in ("content", "keep", "include", "exclude") and isinstance(value, str):
            value = [value]
        regular[key] = (
            str(value) if key == "fetched_at" and isinstance(value, date | Decimal) else value
        )
    return regular
