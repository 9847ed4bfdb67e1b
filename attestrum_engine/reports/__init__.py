"""Results as exact bytes. A report depends on its manifests and on nothing else."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
