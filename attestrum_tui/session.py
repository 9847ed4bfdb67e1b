"""What is open, and what has been found out about it. The screens share one of these."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

import attestrum_engine as engine
from attestrum_engine.base.errors import VerificationError
from attestrum_engine.base.names import BUNDLE_FILE
from attestrum_engine.base.progress import Progress
from attestrum_engine.filters.columns import columns_of
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.index import NO_INDEX, Index
from attestrum_engine.store.reading import Store, stores_for
from attestrum_engine.store.showing import own_store
from attestrum_engine.verifying.checks import Check, Verdict
from attestrum_tui.launch import Launch

if TYPE_CHECKING:
    from attestrum_engine.gating.evaluate import Gate
    from attestrum_engine.gating.policy import Rule

EXPORT_FOLDER = "attestrum-report"


@dataclass
class Session:
    launch: Launch
    manifests: list[Manifest]
    rules: "list[Rule]" = field(default_factory=list)
    root_fault: str | None = None
    gate: "Gate | None" = None
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    _audit: Audit | None = None

    @classmethod
    def open(cls, launch: Launch, progress: Progress) -> Self:
        """This reads only the footers and the policy. `load` makes the first pass."""
        session = cls(launch, [open_manifest(one, progress) for one in launch.manifests])
        if launch.policy is not None:
            from attestrum_engine.gating.policy import read_policy

            session.rules = read_policy(launch.policy, columns_of(session.manifests))
        return session

    def load(self, progress: Progress) -> Audit:
        index = Index.of_user() if self.launch.cache else NO_INDEX
        return Audit(*self.manifests, progress=progress, index=index)

    def take(self, audit: Audit) -> None:
        self._audit = audit
        try:
            audit.require_roots()
        except VerificationError as error:
            self.root_fault = str(error)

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
        """The first that failed, or else that of the manifests."""
        failed = (verdict for verdict in self.verdicts.values() if verdict.failures)
        return next(failed, self.verdicts.get("manifests"))

    def stores(self) -> list[Store]:
        return [
            store
            for one in self.manifests[::-1]
            for store in stores_for(one.path, self.launch.store)
        ]

    def evaluate_policy(self, progress: Progress) -> "Gate | None":
        if self.rules and self.gate is None:
            from attestrum_engine.gating.evaluate import evaluate

            self.gate = evaluate(self.audit, self.rules, progress)
        return self.gate

    def check_manifests(self, progress: Progress) -> Verdict:
        expected = engine.Expected(signer=self.launch.signer, offline=self.launch.offline)
        return engine.verify(self.manifests, expected, progress)

    def check_store(self, progress: Progress) -> Verdict:
        """Each version against the store that belongs to it."""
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
        expected = engine.Expected(
            signer=self.launch.signer,
            policy=self.launch.policy if is_gated else None,
            offline=self.launch.offline,
        )
        return engine.verify([folder, *self.manifests], expected, progress)
