"""verify: what is proven, what is not, and where it breaks. docs/verifying.md explains each check."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
