"""What a person says of a corpus, and what follows from it: reviews, and their estimates."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
