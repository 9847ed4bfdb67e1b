"""What a row's signals say about training: refused, checked and not refused, or not recorded.

Several signals are free text. Each is read by its own grammar, and whatever is not plainly consent
counts as a refusal.
"""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from attestrum_engine.manifest.arrays import true_rows, valid_rows
from attestrum_engine.manifest.ids import Mask

REQUIRED = {"robots_disallow": False, "ai_txt_disallow": False, "tdmrep_reservation": 0}
"""The signals that the schema lets hold no null, with what stands in for one."""

_YES = frozenset({"y", "yes", "true", "allow", "allowed"})

# AIPref's drafts have had several names for each category. A use inherits from the one above it.
_AIPREF_ANY_USE = ("all", "bots", "tdm")
_AIPREF_TRAINING = ("train-ai", "ai-train", "ai")
_AIPREF_GENERATIVE = ("train-genai", "genai")

_RSL_TRAINING = frozenset({"all", "ai-all", "ai-train", "train-ai"})
_RSL_USES = _RSL_TRAINING | {
    "train-genai", "ai-use", "ai-input", "ai-index", "ai-include", "ai-summarize", "search",
}  # fmt: skip

_IPTC_CONSENT = re.compile(r"(https?://ns\.useplus\.org/ldf/vocab/)?dmi-(allowed|unspecified)")


def _words(text: str) -> list[str]:
    return [word for word in re.split(r"[\s,;]+", text) if word]


def _dictionary_consents(text: str) -> bool:
    """AIPref's `train-ai=y, search=n`, which Cloudflare's Content-Signal follows."""
    allowed: dict[str, bool] = {}
    for member in _words(text):
        use, equals, value = member.partition("=")
        if not equals:
            return False
        allowed[use] = allowed.get(use, True) and value in _YES

    def said(uses: tuple[str, ...]) -> list[bool]:
        return [allowed[use] for use in uses if use in allowed]

    training = said(_AIPREF_TRAINING) or said(_AIPREF_ANY_USE)
    return bool(training) and all(training) and all(said(_AIPREF_GENERATIVE))


def _rsl_consents(text: str) -> bool:
    """A list of the permitted uses, and nothing else."""
    uses = set(_words(text))
    return uses <= _RSL_USES and bool(uses & _RSL_TRAINING)


_CONSENTS: dict[str, Callable[[str], object]] = {
    "aipref_usage_pref": _dictionary_consents,
    "cloudflare_ai_train": _dictionary_consents,
    "rsl_permits": _rsl_consents,
    "iptc_plus_dmi": _IPTC_CONSENT.fullmatch,
    "c2pa_training_mining": _YES.__contains__,
}


FREE_TEXT = tuple(_CONSENTS)


def _text_refuses(signal: str, written: str) -> bool:
    text = written.strip().lower()
    return text not in _YES and not _CONSENTS[signal](text)


def _reservations(signals: pa.StructArray, when_null: int) -> np.ndarray:
    """TDMRep's 1 reserves the rights, 0 does not, and -1 says that nothing was found."""
    column = signals.field("tdmrep_reservation")
    return np.asarray(column.fill_null(when_null) if column.null_count else column)


def refusals(signals: pa.StructArray) -> Mask:
    refused: Mask = _reservations(signals, 0) > 0
    refused |= true_rows(signals.field("robots_disallow"))
    refused |= true_rows(signals.field("ai_txt_disallow"))
    allows = signals.field("liccium_tdmai_allow")
    if allows.null_count < len(allows):
        refused |= valid_rows(allows) & ~true_rows(allows)
    for name in FREE_TEXT:
        texts = signals.field(name)
        if texts.null_count < len(texts):
            encoded = texts.cast(pa.large_string()).dictionary_encode()
            verdicts = map(partial(_text_refuses, name), encoded.dictionary.to_pylist())
            refused |= true_rows(pa.array(verdicts, pa.bool_()).take(encoded.indices))
    return refused


def opt_outs(signals: pa.StructArray) -> pa.BooleanArray:
    """Null where no signal was recorded. In `signals`, those that were not must be null."""
    checked = _reservations(signals, -1) >= 0
    for name in "robots_disallow", "ai_txt_disallow", "liccium_tdmai_allow", *FREE_TEXT:
        column = signals.field(name)
        if column.null_count < len(column):
            checked |= valid_rows(column)
    return pa.array(refusals(signals), mask=~checked)


def any_set(signals: pa.StructArray) -> bool:
    """Whether any signal of any row holds more than its default."""
    optional = (signals.field(name) for name in signals.type.names if name not in REQUIRED)
    if any(column.null_count < len(column) for column in optional):
        return True
    return bool(refusals(signals).any())
