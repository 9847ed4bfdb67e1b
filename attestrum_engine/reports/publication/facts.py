"""All that the files of a publication say."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from attestrum_engine.base.names import DIFF_LENSES
from attestrum_engine.base.progress import Progress
from attestrum_engine.composing.composition import Composition, composition_of
from attestrum_engine.composing.tally import Weight
from attestrum_engine.manifest.fields import FieldsRecord
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.reports.masking import masked
from attestrum_engine.reports.publication.stated import Stated

LISTED_SOURCES = 10_000
"""A corpus may name a dataset for each row. Licences and languages are all listed."""


class FileFacts(NamedTuple):
    sha256: str
    blake3: str
    size: int


@dataclass(frozen=True)
class Signature:
    """What the bundle says of itself."""

    file: FileFacts
    predicate_type: str
    epoch: int | None
    certificate: tuple[str, str] | None
    """The identity and its issuer, if it is keyless."""


@dataclass(frozen=True)
class Publication:
    stated: Stated
    composition: Composition
    manifest: FileFacts
    fields: FieldsRecord | None
    fields_file: FileFacts | None
    """None unless the kept fields are published."""
    signature: Signature | None

    @property
    def url(self) -> str:
        return f"https://huggingface.co/datasets/{self.stated.name}"

    @property
    def withheld_fields(self) -> FieldsRecord | None:
        return None if self.stated.with_fields else self.fields

    @property
    def published(self) -> str | None:
        """None if neither the publisher nor the bundle gives a time."""
        epoch = self.stated.source_date_epoch
        return self._signed if epoch is None else _moment(epoch)

    @property
    def created(self) -> str | None:
        return self._signed or self.published

    @property
    def _signed(self) -> str | None:
        epoch = self.signature.epoch if self.signature else None
        return None if epoch is None else _moment(epoch)

    @property
    def citation(self) -> str:
        name, version = self.stated.name, self.stated.version
        usual = f"{name}, version {version}. Merkle root {self.composition.root}. {self.url}"
        return self.stated.cite_as or usual

    @property
    def description(self) -> str:
        rows, included = self.composition.rows, self.composition.included.total.documents
        return (
            f"The sealed manifest of the training corpus {self.stated.name}: a row for each "
            f"occurrence of a document, with its digests and labels, but not its content. Rows: "
            f"{rows}, of which included in training: {included}. Licences, languages and sources "
            "are those that the included rows are labelled with."
        )

    @cached_property
    def labels(self) -> Mapping[str, Mapping[str, Weight]]:
        """Of the included rows, the most frequent first. A blank label says nothing."""
        ranked = {}
        for lens in DIFF_LENSES:
            weights = self.composition.included.lenses[lens].items()
            named = [(str(label), one) for label, one in weights if label and str(label).strip()]
            ranked[lens] = dict(sorted(named, key=lambda pair: (-pair[1].documents, pair[0])))
        return ranked

    def beyond(self, lens: str, count: int) -> Weight:
        """The rows of all labels but the first `count`."""
        rest = list(self.labels[lens].values())[count:]
        return Weight(sum(one.documents for one in rest), sum(one.bytes for one in rest))

    def unlabelled(self, lens: str) -> Weight:
        return self.composition.included.total.minus(self.beyond(lens, 0))

    @property
    def sources(self) -> list[str]:
        return list(self.labels["source_dataset_id"])[:LISTED_SOURCES]

    @property
    def unlisted_sources(self) -> int:
        return len(self.labels["source_dataset_id"]) - len(self.sources)

    @property
    def licences(self) -> list[str]:
        """With `unknown` if some rows have none, or the rest would pass for the whole corpus's."""
        named = list(self.labels["license_spdx"])
        lacks_one = not named or self.unlabelled("license_spdx").documents > 0
        return [*named, "unknown"] if lacks_one and "unknown" not in named else named


def composed(manifest: Manifest, progress: Progress) -> Composition:
    """As `compose`, with the datasets too."""
    return masked(composition_of(manifest, DIFF_LENSES, progress))


def _moment(epoch: int) -> str:
    return datetime.fromtimestamp(epoch, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
