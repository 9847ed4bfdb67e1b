"""Results as reports print them: without the credentials that an older manifest may hold.

The figures stay those of the stored labels, except that labels which now read alike are added up.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import pyarrow as pa

from attestrum_engine.base.credentials import without_credentials
from attestrum_engine.composing.composition import Composition
from attestrum_engine.composing.tally import Distribution, Weight
from attestrum_engine.diffing.delta import Diff
from attestrum_engine.labels.secrets import all_plain, changes_to, displayable

if TYPE_CHECKING:
    from attestrum_engine.gating.evaluate import Gate

Result = TypeVar("Result", bound=Composition | Diff)


def masked(result: Result) -> Result:
    if isinstance(result, Diff):
        return replace(result, old=masked(result.old), new=masked(result.new))
    return replace(result, included=_masked(result.included), everything=_masked(result.everything))


def masked_gate(gate: "Gate") -> "Gate":
    findings = []
    for finding in gate.findings:
        examples = [(digest, url and _shown(url, gate)) for digest, url in finding.examples]
        findings.append(replace(finding, examples=examples))
    return replace(gate, findings=findings)


def _shown(url: str, gate: "Gate") -> str:
    """A report about content holds no found value, and a page's URL often repeats one."""
    url = without_credentials(url)
    if not gate.runs:
        return url
    from attestrum_engine.content.personal.masking import masked_url  # It is slow to load.

    return masked_url(url)


def _masked(distribution: Distribution) -> Distribution:
    lenses = dict(distribution.lenses)
    for lens, stored in distribution.lenses.items():
        texts = [label for label in stored if isinstance(label, str)]
        if all_plain(lens, texts):
            continue
        if changes := changes_to(lens, pa.array(texts, pa.string()), displayable):
            lenses[lens] = weights = dict(stored)
            for old, new in changes.items():
                weights[new] = weights.pop(old).plus(weights.get(new, Weight()))
    return Distribution(distribution.total, lenses)
