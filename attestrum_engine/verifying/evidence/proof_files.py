"""Telling a proof from other files. It has no fixed name, unlike the other kinds of evidence."""

import re
from contextlib import suppress

from attestrum_engine.base import limits
from attestrum_engine.base.errors import AttestrumError
from attestrum_engine.verifying.file import File

PROOF = "ID.json"
"""Its kind, among the names of our files."""
ANY_VERSION = r"https://attestrum\.com/attestation/(non-)?inclusion-proof/v[0-9.]+"


def is_proof(file: File) -> bool:
    """By its name too, so that no edit can make one pass for someone else's file."""
    if re.fullmatch(r"[0-9a-f]{64}\.json", file.path.name, re.IGNORECASE):
        return True
    with suppress(AttestrumError, OSError):
        may_be_one = file.is_json and re.search('"(_type|subject|predicate)', file.start)
        if may_be_one and file.path.stat().st_size <= limits.PROOF_BYTES:
            return bool(re.fullmatch(ANY_VERSION, str(file.json.get("predicateType"))))
    return False
