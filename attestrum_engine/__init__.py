"""Seal, compose, diff, query and verify training corpora. docs/python-api.md is the guide.

Names load on first use, so that a program pays only for the libraries that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from attestrum_engine.base.errors import AttestrumError, Cancelled
from attestrum_engine.base.progress import Status
from attestrum_engine.base.version import VERSION as __version__

if TYPE_CHECKING:
    from attestrum_engine.composing.composition import Composition, compose
    from attestrum_engine.diffing.delta import Diff, diff
    from attestrum_engine.query.audit import Audit, audit
    from attestrum_engine.query.saving import save_rows
    from attestrum_engine.reports.disclosure.disclose import disclose
    from attestrum_engine.reports.export import export
    from attestrum_engine.sealing.merge import merge
    from attestrum_engine.sealing.seal import seal
    from attestrum_engine.signing.keys import keygen
    from attestrum_engine.signing.signer import Signer
    from attestrum_engine.sources.options import Options
    from attestrum_engine.store.bulk import Part
    from attestrum_engine.store.contents import Contents, contents
    from attestrum_engine.store.showing import show
    from attestrum_engine.verifying.sign import Keyless, WithKey, sign
    from attestrum_engine.verifying.verify import Expected, verify

_MODULES = {
    "composing.composition": ("Composition", "compose"),
    "diffing.delta": ("Diff", "diff"),
    "reports.disclosure.disclose": ("disclose",),
    "store.bulk": ("Part",),
    "store.contents": ("Contents", "contents"),
    "store.showing": ("show",),
    "query.audit": ("Audit", "audit"),
    "query.saving": ("save_rows",),
    "reports.export": ("export",),
    "sealing.merge": ("merge",),
    "sealing.seal": ("seal",),
    "signing.keys": ("keygen",),
    "verifying.sign": ("Keyless", "WithKey", "sign"),
    "signing.signer": ("Signer",),
    "sources.options": ("Options",),
    "verifying.verify": ("Expected", "verify"),
}

__all__ = [
    "AttestrumError", "Audit", "Cancelled", "Composition", "Contents", "Diff", "Expected",
    "Keyless", "Options", "Part", "Signer", "Status", "WithKey", "__version__", "audit", "compose",
    "contents", "diff", "disclose", "export", "keygen", "merge", "save_rows", "seal", "show",
    "sign", "verify",
]  # fmt: skip


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__} has no attribute {name}")


def __dir__() -> list[str]:
    return __all__
