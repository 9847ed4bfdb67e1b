"""The options that shape a seal, whether they come from the command line or from corpus.toml."""

from typing import Any, Literal, Self

import msgspec

from attestrum_engine.base.errors import UsageError, nearest
from attestrum_engine.base.messages import Option
from attestrum_engine.base.names import CODE_NAMES
from attestrum_engine.base.settings import Settings
from attestrum_engine.labels.fields import LABELS
from attestrum_engine.labels.languages import language_tag
from attestrum_engine.labels.licenses import joined


class Labels(Settings, frozen=True):
    """Labels for the documents that have none of their own."""

    modality: str | None = None
    mime_type: str | None = None
    source_type: str | None = None
    source_dataset_id: str | None = None
    registered_domain: str | None = None
    license_spdx: str | None = None
    language: str | None = None
    fetched_at: str | int | None = None
    included: bool | None = None
    exclusion_reason: str | None = None

    def written(self) -> dict[str, str]:
        values = {name: getattr(self, name) for name in Labels.__struct_fields__}
        return {
            name: text
            for name, value in values.items()
            if value is not None and (text := str(value).strip())
        }

    def labels(self) -> dict[str, object]:
        """As a manifest holds them. A value that we do not know is an error, since it was typed."""
        return {name: _normalised(name, text) for name, text in self.written().items()}


def _normalised(name: str, text: str) -> object:
    normalise = LABELS[name].normalise
    try:
        value = normalise(text) if normalise else text
    except ValueError as error:
        raise UsageError(f"{name}: {error}.") from None
    if name == "license_spdx":
        return value or joined(text) or text
    if name == "language":
        value = value or language_tag(text.lower())
    if value is None and (name, text) != ("fetched_at", "0"):
        advice = f" {nearest(text, CODE_NAMES[name])}" if name in CODE_NAMES else ""
        raise UsageError(f"{name}: {text} is not a value that we know.{advice}")
    return value


class Options(Labels, frozen=True):
    content: tuple[str, ...] = ()
    """The fields that hold a record's content. By default, the only one that looks like it."""
    records: str | None = None
    """The dotted path of the array of records inside a JSON object."""
    quoting: Literal["double", "none"] | None = None
    """Of CSV and TSV cells. By default double, unless that leaves a doubt."""
    no_header: bool | None = None
    """Whether a CSV or TSV file starts with a row. By default not, unless it looks so."""
    recipe: Literal["wikitext"] | None = None
    whole_files: bool = False
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    map: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    """The field that feeds a label. An empty name turns the label's fields off."""
    keep: tuple[str, ...] = ()
    """The fields that go into fields.parquet, each as the column `fields.FIELD`."""

    def checked(self) -> Self:
        try:
            msgspec.json.encode(self)
        except UnicodeEncodeError:
            raise UsageError("An option is not valid UTF-8.") from None
        self.labels()
        mapped = {name.removeprefix("signals."): field for name, field in self.map.items()}
        if unknown := mapped.keys() - LABELS.keys():
            name = min(unknown)
            raise UsageError(Option("map"), f": {name} is not a label. {nearest(name, LABELS)}")
        if self.whole_files and (self.content or self.recipe):
            raise UsageError(
                Option("whole_files", True),
                " reads no records, so it can't go with ",
                Option("content"),
                " or ",
                Option("recipe"),
                ".",
            )
        if self.whole_files and (self.records or self.quoting or self.no_header):
            raise UsageError(
                Option("whole_files", True),
                " reads no records, so it can't go with ",
                Option("records"),
                ", ",
                Option("quoting"),
                " or ",
                Option("no_header", True),
                ".",
            )
        if self.quoting not in (None, "double", "none"):
            raise UsageError(Option("quoting"), f": {self.quoting} is neither double nor none.")
        if self.records == "":
            raise UsageError(
                Option("records"),
                ": give the path of an array, as in ",
                Option("records", "data"),
                ".",
            )
        if isinstance(self.keep, str) or not all(map(str.strip, self.keep)):
            raise UsageError(
                Option("keep"),
                ": name each field on its own, as in ",
                Option("keep", ("author", "meta.year")),
                ".",
            )
        content, keep = tuple(dict.fromkeys(self.content)), tuple(sorted(set(self.keep)))
        return msgspec.structs.replace(self, map=mapped, content=content, keep=keep)

    def given(self) -> dict[str, Any]:
        """The options that are not at their default."""
        blank = Options()
        names = Options.__struct_fields__
        return {
            name: getattr(self, name)
            for name in names
            if getattr(self, name) != getattr(blank, name)
        }

    def over(self, base: "Options") -> "Options":
        """These options replace those of `base`, but the fields that either keeps are kept."""
        both: dict[str, Any] = base.given() | self.given() | {"keep": (*base.keep, *self.keep)}
        return Options(**both)


class EveryField(Options, frozen=True):
    """For reading all of each record, where no field is the content. No seal takes it."""
