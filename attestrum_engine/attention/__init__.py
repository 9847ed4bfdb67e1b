"""What needs attention: a ranked list of facts about a scope, and what was not checked."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
