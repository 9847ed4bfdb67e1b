"""What is open, and what has been found out about it.

A session never changes, so any thread may read it. Each finding gives a new one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import attestrum_engine as engine
from attestrum_engine import claims, gating, query
from attestrum_engine.base import (
    BUNDLE_FILE,
    REVIEW_FILE,
    AttestrumError,
    Index,
    Progress,
    VerificationError,
    is_url,
    shown,
)
from attestrum_engine.filters import columns_of
from attestrum_engine.manifest import Manifest, open_manifest
from attestrum_engine.query import Audit
from attestrum_engine.store import Store, own_store, stores_of_versions
from attestrum_engine.verifying import Check, Verdict
from attestrum_tui.display import short_name
from attestrum_tui.launch import Launch
from attestrum_tui.wording import worded

EXPORT_FOLDER = "attestrum-report"


@dataclass(frozen=True, eq=False)
class Session:
    launch: Launch = field(default_factory=Launch)
    manifests: Sequence[Manifest] = ()
    rules: "Sequence[gating.Rule]" = ()
    review: claims.Review = field(default_factory=claims.Review)
    root_fault: str | None = None
    gate: "gating.Gate | None" = None
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)
    _audit: Audit | None = None

    @classmethod
    def open(cls, launch: Launch, opened: Mapping[str, Manifest], progress: Progress) -> Self:
        """Read only the footers, the policy and the review. `load` makes the first pass."""
        manifests = [open_manifest(opened.get(one, one), progress) for one in launch.manifests]
        for other in launch.versions:  # A slip in one is reported now, but no download is awaited.
            if not (is_url(other) or other in opened or other in launch.manifests):
                open_manifest(other)
        review = claims.Review(launch.review or REVIEW_FILE)
        _ = review.marks  # A file that is not a review is refused now.
        if launch.policy is None:
            return cls(launch, manifests, review=review)
        rules = gating.read_policy(launch.policy, columns_of(manifests))
        launch.settings.require_for(gating.columns_used(rules))
        return cls(launch, manifests, rules, review)

    def load(self, progress: Progress) -> Self:
        audit = Audit(
            *self.manifests,
            progress=progress,
            marks=lambda: self.review.marks,
            index=self._index,
            settings=self.launch.settings,
        )
        try:
            audit.require_roots()
        except VerificationError as error:
            return replace(self, _audit=audit, root_fault=worded(error))
        return replace(self, _audit=audit)

    def history(self, progress: Progress) -> "query.History":
        opened = dict(zip(self.launch.manifests, self.manifests, strict=True))
        every = [opened.get(location, location) for location in self.launch.versions]
        marks, settings = self.audit.marks, self.launch.settings
        return query.History(
            *every, progress=progress, marks=marks, index=self._index, settings=settings
        )

    def content_options(self, scope: "query.Scope") -> list[str]:
        """The flags that a command needs to read the same content for this scope as the app does."""
        if not columns_of(self.manifests).of_content(scope.reads):
            return []
        store = ["--store", self.launch.store] if self.launch.store else []
        return store + [word for file in self.launch.against for word in ("--against", shown(file))]

    def label_of(self, location: str) -> str:
        labels = zip((one.location for one in self.manifests), self.launch.labels, strict=True)
        return dict(labels).get(location) or short_name(location)

    @property
    def _index(self) -> Index:
        return Index.of_user(self.launch.cache)

    def with_verdict(self, kind: str, verdict: Verdict | None) -> Self:
        """With this kind of check's newest verdict. None drops the old one, as that run gave none."""
        verdicts = {other: found for other, found in self.verdicts.items() if other != kind}
        if verdict is not None:
            verdicts[kind] = verdict
        return replace(self, verdicts=verdicts)

    @property
    def is_loaded(self) -> bool:
        return self._audit is not None

    @property
    def audit(self) -> Audit:
        assert self._audit, "the first pass has not ended"
        return self._audit

    @property
    def has_bundle(self) -> bool:
        return any(manifest.path.with_name(BUNDLE_FILE).exists() for manifest in self.manifests)

    @property
    def verdict(self) -> Verdict | None:
        """The verdict for the top line: the first that failed, or else that of the manifests."""
        failed = (verdict for verdict in self.verdicts.values() if verdict.failures)
        return next(failed, self.verdicts.get("manifests"))

    @property
    def has_store(self) -> bool:
        """Whether any version has a store. One that can't be read counts, so that its error is seen."""
        try:
            return bool(self.stores())
        except AttestrumError:
            return True

    def stores(self) -> list[Store]:
        return stores_of_versions(self.manifests, self.launch.store)

    def evaluate_policy(self, progress: Progress) -> "gating.Gate | None":
        if self.rules and self.gate is None:
            return gating.evaluate(self.audit, self.rules, progress)
        return self.gate

    def check_manifests(self, progress: Progress) -> Verdict:
        expected = engine.Expected(signer=self.launch.signer, offline=self.launch.offline)
        return engine.verify(self.manifests, expected, progress)

    def check_store(self, progress: Progress) -> Verdict:
        """Check each version against its own store."""
        checks: list[Check] = []
        for manifest in self.manifests:
            expected = engine.Expected(store=own_store(manifest, self.launch.store).folder)
            checks += engine.verify([manifest], expected, progress).checks
        return Verdict(checks)

    def check_corpus(self, corpus: str, progress: Progress) -> Verdict:
        expected = engine.Expected(corpus=[corpus], offline=self.launch.offline)
        return engine.verify(self.manifests[-1:], expected, progress)

    def check_export(self, folder: str, progress: Progress) -> Verdict:
        is_gated = Path(folder, "policy.json").exists()
        reads_content = is_gated and bool(self.gate and self.gate.runs)
        expected = engine.Expected(
            signer=self.launch.signer,
            policy=self.launch.policy if is_gated else None,
            store=self.launch.store if reads_content else None,
            against=self.launch.against,
            offline=self.launch.offline,
        )
        return engine.verify([folder, *self.manifests], expected, progress)
