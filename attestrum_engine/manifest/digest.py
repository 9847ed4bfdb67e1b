"""The digest of a manifest's file, which covers its labels as its root does not."""

from hashlib import file_digest

from attestrum_engine.manifest.reader import Manifest


def sha256_of(manifest: Manifest) -> str:
    with manifest.decoding(), manifest.path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
