"""The one pass over a manifest that gives its root and the weight of each label."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
