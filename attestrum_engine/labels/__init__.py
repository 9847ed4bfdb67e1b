"""From the values in a corpus to a manifest's labels, where that is certain.

The tables come from libraries whose versions are pinned, since a manifest's bytes depend on them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
