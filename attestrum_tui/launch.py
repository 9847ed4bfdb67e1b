"""What the app was started with."""

from dataclasses import dataclass, replace
from typing import Self

import attestrum_engine as engine
from attestrum_engine.content import ContentSettings
from attestrum_engine.manifest import version_labels


@dataclass(frozen=True)
class Launch:
    manifests: tuple[str, ...] = ()
    """The one version that is open, or the two."""
    policy: str | None = None
    label: str | None = None
    timestamp: str | None = None
    store: str | None = None
    against: tuple[str, ...] = ()
    signer: "engine.Signer | None" = None
    offline: bool = False
    cache: bool = True
    scans_unasked: int = 300_000_000
    """The most bytes that are scanned at once. A larger corpus waits for the Findings tab."""
    scans_in_processes: bool = True
    review: str | None = None
    versions: tuple[str, ...] = ()
    """Every version that was given, oldest first."""

    def of_versions(self, versions: tuple[str, ...]) -> Self:
        """The same options for these versions, of which the newest two are opened."""
        return replace(self, manifests=versions[-2:], versions=versions)

    @property
    def has_history(self) -> bool:
        return len(self.versions) > 2

    @property
    def labels(self) -> list[str]:
        """The open versions' short names, which tell them from all the others given."""
        every = self.versions or self.manifests
        labels = version_labels(every)
        return [labels[every.index(location)] for location in self.manifests]

    @property
    def is_comparison(self) -> bool:
        return len(self.manifests) > 1

    @property
    def settings(self) -> ContentSettings:
        return ContentSettings(self.store, self.against)
