"""What the app was started with."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from attestrum_engine.signing.signer import Signer


@dataclass(frozen=True)
class Launch:
    manifests: tuple[str, ...] = ()
    policy: str | None = None
    label: str | None = None
    timestamp: str | None = None
    store: str | None = None
    signer: "Signer | None" = None
    offline: bool = False
    cache: bool = True
