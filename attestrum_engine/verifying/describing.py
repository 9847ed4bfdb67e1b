"""From the files under attestrum/ to what a publication says, both to publish and to verify."""

from base64 import b64encode
from contextlib import suppress
from datetime import datetime
from typing import Any

from attestrum_engine.base import limits
from attestrum_engine.base.errors import reading
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.progress import Progress
from attestrum_engine.reports.publication.facts import FileFacts, Publication, Signature, composed
from attestrum_engine.reports.publication.stated import Stated
from attestrum_engine.signing.signer import from_base64
from attestrum_engine.verifying import statements
from attestrum_engine.verifying.file import File


def describe(
    stated: Stated, manifest: File, bundle: File | None, fields: File | None, progress: Progress
) -> Publication:
    """`fields` is the file of kept fields, if that is published."""
    opened = manifest.manifest()
    return Publication(
        stated,
        composed(opened, progress),
        _facts(manifest),
        opened.fields_record,
        _facts(fields) if fields else None,
        _signature(bundle, is_keyless=stated.public_key is None) if bundle else None,
    )


def key_text(path: PathLike) -> str:
    from attestrum_engine.signing.keys import der_of, public_key

    return b64encode(der_of(public_key(path))).decode()


def statement_in(bundle: dict[str, Any]) -> dict[str, Any]:
    """This does not authenticate it. It is empty if there is none."""
    with suppress(KeyError, TypeError, ValueError):
        envelope = bundle["dsseEnvelope"]
        return statements.parse(envelope["payloadType"], from_base64(envelope["payload"]))[0]
    return {}


def _facts(file: File) -> FileFacts:
    with reading(file.location):
        return FileFacts(file.digests["sha256"], file.digests["blake3"], file.path.stat().st_size)


def _signature(bundle: File, *, is_keyless: bool) -> Signature:
    from attestrum_engine.signing.certificates import claimed_signer

    holder = claimed_signer(bundle.json) if is_keyless else None
    return Signature(_facts(bundle), statements.CORPUS_TYPE, _epoch(bundle.json), holder)


def _epoch(bundle: dict[str, Any]) -> int | None:
    """The time that the signer stated, or else the log's. `sign` writes 1970 for "none"."""
    epochs = []
    with suppress(KeyError, TypeError, ValueError):
        built = datetime.fromisoformat(statement_in(bundle)["predicate"]["builtAt"])
        if built.tzinfo:  # Or it would depend on where it is read.
            epochs.append(int(built.timestamp()))
    with suppress(LookupError, TypeError, ValueError):
        entry = bundle["verificationMaterial"]["tlogEntries"][0]
        if entry["inclusionPromise"]:  # Nothing else signs the log's time.
            epochs.append(int(entry["integratedTime"]))
    return next((epoch for epoch in epochs if 0 < epoch <= limits.LAST_EPOCH), None)
