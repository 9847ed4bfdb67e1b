"""What proofs showed, and how a verdict words that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from attestrum_engine.claims.proofs.prove import OF_CONTENT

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


def in_words(proofs: Sequence[Proved], anchor: str) -> list[str]:
    """A sentence for each root, the `anchor` that ties it down, and what all that leaves open."""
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
    orders = dict.fromkeys(proof.order for proof in proofs if not proof.is_included)
    limits = [f"Absence holds only if the ids are in order, which {_ORDER[one]}" for one in orders]
    return [*sentences, anchor, *limits, OF_CONTENT]


def _are(documents: int) -> str:
    return "1 document is" if documents == 1 else f"{documents:,} documents are"
