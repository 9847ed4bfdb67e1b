"""The content-addressed store, which keeps sealed bytes after the corpus is gone.

    .attestrum/
      attestrum-store.json     the format's version
      segments/NAME/           what one seal added; it appears by one rename, and never changes
        0.arrow, 1.arrow, ...  packs
        ids, places            the index

docs/formats.md gives the bytes.
"""
