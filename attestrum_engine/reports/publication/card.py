"""README.md, the dataset card. It tells its reader how to check, and never that all is well."""

import re
import shlex
from base64 import b64decode
from collections.abc import Iterator
from hashlib import sha256

from attestrum_engine.base import names
from attestrum_engine.base.limits import MIB
from attestrum_engine.base.text import byte_size, counted, markdown, visible
from attestrum_engine.composing.tally import Weight
from attestrum_engine.reports.encoding import LENS_TITLES, page, percent, table
from attestrum_engine.reports.publication.facts import Publication, Signature
from attestrum_engine.reports.publication.front_matter import front_matter

SHOWN_LABELS = 15
LABEL_CHARACTERS = 100
COSIGN_FILE_BYTES = 128 * MIB
"""cosign reads no larger file, and has to be given its digest."""

_LENSES = ("license_spdx", "language", "source_dataset_id", "source_type", "modality")
_MANIFEST, _BUNDLE = names.PUBLISHED_MANIFEST, names.PUBLISHED_BUNDLE


def card(publication: Publication) -> bytes:
    text = page(
        [
            front_matter(publication),
            *_introduction(publication),
            *_composition(publication),
            *_what_it_proves(publication),
            *_checking(publication),
            *_files(publication),
            "## Citation",
            _code(publication.citation, "text"),
        ]
    )
    return text + _last_line(text)


def is_unedited(data: bytes) -> bool:
    """Whether this is a card as we wrote it, so that replacing it loses no one's work."""
    text = data[: -len(_last_line(b""))]
    return data == text + _last_line(text)


def _last_line(text: bytes) -> bytes:
    return f"<!-- SHA-256 of the text above: {sha256(text).hexdigest()} -->\n".encode()


def _introduction(publication: Publication) -> Iterator[str]:
    result = publication.composition
    included = result.included.total
    yield f"# {markdown(publication.stated.name)}"
    yield (
        "This is the sealed manifest of a training corpus: a list of its documents, with the "
        "digests and labels of each. It does not hold the documents themselves."
    )
    signature = "**None: this manifest is unsigned**"
    if publication.signature:
        signature = "A Sigstore bundle, which you can [check yourself](#check-it-yourself)"
    facts = [
        ("Version", publication.stated.version),
        ("Date", publication.published or "Not stated"),
        ("Rows", f"{result.rows:,}, for {counted(result.distinct, 'distinct document')}"),
        ("Included in training", f"{counted(included.documents, 'row')}, {byte_size(included.bytes)}"),
        ("Excluded", counted(result.excluded, "row")),
        ("Merkle root (BLAKE3)", f"`{result.root}`"),
        ("SHA-256 of the manifest", f"`{publication.manifest.sha256}`"),
        ("Signature", signature),
    ]  # fmt: skip
    yield table(("Fact", "Value"), facts, text_columns=2)


def _composition(publication: Publication) -> Iterator[str]:
    yield "## Composition"
    total = publication.composition.included.total
    if not total.documents:
        yield "No row is included in training."
        return
    yield (
        "These are the labels of the included rows, as they were sealed. A document with copies "
        "has a row for each. Each licence is that of its own documents, and none is granted here."
    )

    def row(name: str, weight: Weight) -> tuple[str, ...]:
        share = percent(weight.documents, total.documents)
        return name, f"{weight.documents:,}", share, byte_size(weight.bytes)

    for lens in _LENSES:
        labels = list(publication.labels[lens].items())
        rows = [row(_label(label), weight) for label, weight in labels[:SHOWN_LABELS]]
        if len(labels) > SHOWN_LABELS:
            more = f"*{len(labels) - SHOWN_LABELS:,} more*"
            rows.append(row(more, publication.beyond(lens, SHOWN_LABELS)))
        if publication.unlabelled(lens).documents:
            rows.append(row("*Not stated*", publication.unlabelled(lens)))
        yield table((LENS_TITLES[lens], "Rows", "Share of rows", "Size"), rows)


def _label(text: str) -> str:
    return markdown(text if len(text) <= LABEL_CHARACTERS else text[:LABEL_CHARACTERS] + "…")


def _what_it_proves(publication: Publication) -> Iterator[str]:
    yield "## What this proves, and what it does not"
    signature = (
        "**There is no signature**, so nothing here shows who made the manifest. Anyone who can "
        "change these files can change all of them to match."
    )
    if publication.signature:
        signature = (
            "**The signature**, once you have checked it against a signer that you trust, shows "
            "that they vouched for this very manifest, labels included. It does not cover the "
            "name, version, date or citation on this card."
        )
    points = [
        "**The root** fixes the content: with one document added, removed or changed, it is "
        "another root. It covers excluded rows too, and no label, so not a licence, nor whether a "
        "document is trained on.",
        "**The manifest's SHA-256** fixes the labels as well.",
        signature,
        "**Nothing here proves** that a label is true, that the documents were lawfully used, or "
        "that a model was trained on this corpus and no other.",
    ]
    yield "\n".join(f"- {point}" for point in points)


def _checking(publication: Publication) -> Iterator[str]:
    name, signature = publication.stated.name, publication.signature
    folder = name.partition("/")[2]
    yield "## Check it yourself"
    yield _code(f"hf download {name} --repo-type dataset --local-dir {folder}\ncd {folder}")
    options = f"--root {publication.composition.root}"
    if signature and publication.stated.public_key:
        yield from _with_key(publication, publication.stated.public_key)
        options = '--key "$work/signer.pub"'
    elif signature and signature.certificate:
        identity, issuer = (shlex.quote(visible(text)) for text in signature.certificate)
        options = f"--certificate-identity {identity} \\\n  --certificate-oidc-issuer {issuer}"
        yield (
            "The bundle names the signer below. Make sure that this is who you expect: anyone can "
            "sign under a name of their own. For a private Sigstore, add `--trusted-root FILE`."
        )
        yield _code(_cosign(publication, signature, options))
    yield (
        "Attestrum computes the root, this card and the other files again from the manifest's rows:"
    )
    yield _code(f"attestrum verify . {options}")


def _with_key(publication: Publication, key: str) -> Iterator[str]:
    assert publication.signature
    yield (
        "The bundle was made with the key below. **A key from this card does not show whose it "
        "is.** Get the key from its owner in a way that you trust, or have them confirm its "
        f"SHA-256 fingerprint, `{sha256(b64decode(key)).hexdigest()}`. No transparency log is "
        "consulted for a key."
    )
    empty_root = '{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}'
    options = '--key "$work/signer.pub" --insecure-ignore-tlog --trusted-root "$work/no-roots.json"'
    lines = [
        "work=$(mktemp -d)",
        "cat > \"$work/signer.pub\" <<'END'",
        "-----BEGIN PUBLIC KEY-----",
        key[:64],
        key[64:],
        "-----END PUBLIC KEY-----",
        "END",
        f"echo '{empty_root}' \\\n  > \"$work/no-roots.json\"",
        _cosign(publication, publication.signature, options),
    ]
    yield _code("\n".join(lines))


def _cosign(publication: Publication, signature: Signature, signer: str) -> str:
    subject = _MANIFEST
    if publication.manifest.size > COSIGN_FILE_BYTES:
        subject = f'--digestAlg sha256 --digest "$(sha256sum {_MANIFEST} | cut -c 1-64)"'
    parts = [
        "cosign verify-blob-attestation --new-bundle-format",
        f"--type {signature.predicate_type}",
        f"--bundle {_BUNDLE}",
        signer,
        subject,
    ]
    return " \\\n  ".join(parts)


def _files(publication: Publication) -> Iterator[str]:
    fields = publication.fields
    kept = ", ".join(_label(name) for name, _ in fields.fields) if fields else ""
    files = {
        _MANIFEST: "A row for each occurrence of a document",
        names.PUBLISHED_ROOT: "The root",
    }
    if publication.signature:
        files[_BUNDLE] = "The signature"
    if publication.stated.with_fields:
        files[names.PUBLISHED_FIELDS] = f"More fields of each row: {kept}"
    files |= {
        names.PUBLISHED_REPORT: "Every licence, language, source type and modality, with its share",
        names.CROISSANT_FILE: "Croissant 1.0 metadata, with the manifest's columns",
        names.CYCLONEDX_FILE: "A CycloneDX 1.6 bill of materials",
    }
    yield "## Files"
    yield table(("File", "Holds"), [(f"`{name}`", text) for name, text in files.items()], 2)
    if publication.withheld_fields:
        yield (
            f"These fields were sealed with the rows, and are **withheld**: {kept}. The manifest "
            f"holds the digest of their file, `{names.FIELDS_FILE}`, so whoever is given it can "
            "check it."
        )


def _code(text: str, language: str = "sh") -> str:
    """A fenced block of code. The fence is longer than any that the text holds."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text}\n{fence}"
