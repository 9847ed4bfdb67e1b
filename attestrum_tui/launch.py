"""What the app was started with."""

from dataclasses import dataclass, replace
from typing import Self

import attestrum_engine as engine
from attestrum_engine.content import ContentSettings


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
    versions: tuple[str, ...] = ()
    """All that were given, oldest first."""

    def of_versions(self, versions: tuple[str, ...]) -> Self:
        """The newest two are opened."""
        return replace(self, manifests=versions[-2:], versions=versions)

    @property
    def is_comparison(self) -> bool:
        return len(self.manifests) > 1

    @property
    def settings(self) -> ContentSettings:
        return ContentSettings(self.store, self.against)
