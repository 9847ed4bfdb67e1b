"""What the verifier brings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from attestrum_engine.base.files import PathLike
from attestrum_engine.signing.signer import Signer

if TYPE_CHECKING:
    from attestrum_engine.sources.options import Options


@dataclass(frozen=True)
class Expected:
    """What to check the files against, beyond each other."""

    roots: Sequence[str] = ()
    """One for each manifest, as is `sha256s`."""
    sha256s: Sequence[str] = ()
    signer: Signer | None = None
    corpus: Sequence[PathLike] = ()
    options: "Options | None" = None
    """How to seal the corpus, for a manifest that has no recipe."""
    store: PathLike | None = None
    policy: PathLike | None = None
    offline: bool = False
    against: Sequence[PathLike] = ()
    """The files of probes that a report was made with."""
    review: PathLike | None = None
    """The review that a dossier was made with."""
