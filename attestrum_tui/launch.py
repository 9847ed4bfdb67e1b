"""What the app was started with."""

from dataclasses import dataclass

import attestrum_engine as engine
from attestrum_engine.content import ContentSettings


@dataclass(frozen=True)
class Launch:
    manifests: tuple[str, ...] = ()
    policy: str | None = None
    label: str | None = None
    timestamp: str | None = None
    store: str | None = None
    against: tuple[str, ...] = ()
    signer: "engine.Signer | None" = None
    offline: bool = False
    cache: bool = True

    @property
    def is_comparison(self) -> bool:
        return len(self.manifests) > 1

    @property
    def settings(self) -> ContentSettings:
        return ContentSettings(self.store, self.against)
