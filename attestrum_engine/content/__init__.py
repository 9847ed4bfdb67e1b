"""What is found inside documents. Each analysis reads text from the store, and gives columns."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
