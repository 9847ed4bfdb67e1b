"""Holding one version, or a change between two, to a policy."""

from collections.abc import Sequence

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.content.settings import USUAL_SETTINGS, ContentSettings
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.gating.evaluate import Gate, evaluate
from attestrum_engine.gating.policy import columns_used, read_policy
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.audit import Audit


def held_to(
    policy: PathLike,
    manifests: Sequence[Manifest],
    progress: Progress = unwatched,
    settings: ContentSettings = USUAL_SETTINGS,
) -> Gate:
    # A slip in the policy is reported before the long pass.
    rules = read_policy(policy, columns_of(manifests))
    settings.require_for(columns_used(rules))
    audit = Audit(*manifests, progress=progress, settings=settings)
    return evaluate(audit.require_roots(), rules, progress)
