"""From what a user names to an open manifest."""

from attestrum_engine.files import PathLike
from attestrum_engine.manifest.reader import Manifest


def open_manifest(location: Manifest | PathLike) -> Manifest:
    return location if isinstance(location, Manifest) else Manifest(location)
