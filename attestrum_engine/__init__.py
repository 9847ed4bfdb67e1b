"""Seal, compose, diff, query and verify training corpora. docs/python-api.md is the guide.

Here and in each package, `__init__.pyi` lists the public names. They load on first use, so that a
program pays only for the libraries that it needs.
"""

import lazy_loader

from attestrum_engine.base.version import VERSION as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__ += ["__version__"]
