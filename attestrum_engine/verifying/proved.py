"""What proofs showed, and how a verdict words that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Order = Literal["checked", "vouched", "assumed"]
"""How we know that a root's leaves are sorted: from its manifest, from a signer, or not at all."""

_ORDER: dict[Order, str] = {
    "checked": "was checked in the manifest.",
    "vouched": "was not checked: the signer vouches for it.",
    "assumed": "is ASSUMED: whoever made the root could have hidden a document out of order. "
    "The manifest would settle that, and a bundle that signs it would vouch for it.",
}


@dataclass(frozen=True)
class Proved:
    file: str
    document_id: str
    is_included: bool
    root: str
    order: Order


def in_words(proofs: Sequence[Proved]) -> list[str]:
    """A sentence for each root, and then what an absence rests on."""
    sentences = []
    for root in dict.fromkeys(proof.root for proof in proofs):
        own = {proof.document_id: proof.is_included for proof in proofs if proof.root == root}
        present = sum(own.values())
        if len(own) == 1:
            what = f"document {next(iter(own))} is {'in' if present else 'NOT in'}"
        elif present == len(own):
            what = f"{_are(present)} in"
        elif not present:
            what = f"{_are(len(own))} NOT in"
        else:
            what = f"{_are(present)} in, and {_are(len(own) - present)} NOT in,"
        sentences.append(f"Proved: {what} the corpus with the root {root}.")
    for order in dict.fromkeys(proof.order for proof in proofs if not proof.is_included):
        sentences.append(f"Absence holds only if the ids are in order, which {_ORDER[order]}")
    return sentences


def _are(documents: int) -> str:
    return "1 document is" if documents == 1 else f"{documents:,} documents are"
