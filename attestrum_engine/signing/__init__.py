"""Sigstore bundles: in-toto statements, signed with a local key or keyless."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
