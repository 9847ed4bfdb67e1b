"""Questions about rows. The app, `list`, policies, disclosures and notebooks all ask them here."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
