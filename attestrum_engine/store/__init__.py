"""The content-addressed store, which keeps sealed bytes after the corpus is gone.

    .attestrum/
      attestrum-store.json     the format's version
      segments/NAME/           what one seal added; it appears by one rename. Only a purge changes it
        0.arrow, 1.arrow, ...  packs
        ids, places            the index
        checksums              of the packs and places, so that a seal can check them quickly
      catalog/                 which segments to look in; only a hint, and made again if lost
      purged/ids               the ids that were erased for good, and that no seal stores again

A document may have several copies, and any sound one will do. docs/formats.md gives the bytes.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
