"""What is open, and what has been found out about it. The screens share one of these."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

import attestrum_engine as engine
from attestrum_engine.errors import UsageError, VerificationError
from attestrum_engine.manifest.names import BUNDLE_FILE
from attestrum_engine.progress import Progress
from attestrum_engine.query.audit import Audit
from attestrum_engine.remote.urls import shown
from attestrum_engine.store.reading import NO_STORE, Store, stores_for
from attestrum_engine.verifying.checks import Verdict
from attestrum_tui.launch import Launch

if TYPE_CHECKING:
    from attestrum_engine.gating.evaluate import Gate
    from attestrum_engine.gating.policy import Rule

EXPORT_FOLDER = "attestrum-report"


@dataclass
class Session:
    launch: Launch
    audit: Audit
    rules: "list[Rule]" = field(default_factory=list)
    is_loaded: bool = False
    root_fault: str | None = None
    gate: "Gate | None" = None
    verdicts: dict[str, Verdict] = field(default_factory=dict)

    @classmethod
    def open(cls, launch: Launch, progress: Progress) -> Self:
        old, new, *_ = (*launch.manifests, None)
        session = cls(launch, Audit(old or "", new, progress))
        if launch.policy is not None:
            from attestrum_engine.gating.policy import read_policy

            session.rules = read_policy(launch.policy, session.audit)
        return session

    def load(self, progress: Progress) -> None:
        try:
            self.audit.load(progress).require_roots()
        except VerificationError as error:
            self.root_fault = str(error)

    @property
    def names(self) -> list[str]:
        """The manifests as a command would name them."""
        return list(map(shown, self.launch.manifests))

    @property
    def has_bundle(self) -> bool:
        return any(
            manifest.path.with_name(BUNDLE_FILE).exists() for manifest in self.audit.manifests
        )

    @property
    def verdict(self) -> Verdict | None:
        """The first that failed, or else that of the manifests."""
        failed = (verdict for verdict in self.verdicts.values() if verdict.failures)
        return next(failed, self.verdicts.get("manifests"))

    def stores(self) -> list[Store]:
        return [
            store
            for one in self.audit.manifests[::-1]
            for store in stores_for(one.path, self.launch.store)
        ]

    def evaluate_policy(self, progress: Progress) -> "Gate | None":
        if self.rules and self.gate is None:
            from attestrum_engine.gating.evaluate import evaluate

            self.gate = evaluate(self.audit, self.rules, progress)
        return self.gate

    def check_manifests(self, progress: Progress) -> Verdict:
        expected = engine.Expected(signer=self.launch.signer, offline=self.launch.offline)
        return engine.verify(self.audit.manifests, expected, progress)

    def check_store(self, progress: Progress) -> Verdict:
        if not (stores := self.stores()):
            raise UsageError(NO_STORE)
        return engine.verify(
            self.audit.manifests, engine.Expected(store=stores[0].folder), progress
        )

    def check_corpus(self, corpus: str, progress: Progress) -> Verdict:
        expected = engine.Expected(corpus=[corpus], offline=self.launch.offline)
        return engine.verify(self.audit.manifests[-1:], expected, progress)

    def check_export(self, folder: str, progress: Progress) -> Verdict:
        is_signed, is_gated = (Path(folder, name).exists() for name in (BUNDLE_FILE, "policy.json"))
        expected = engine.Expected(
            signer=self.launch.signer if is_signed else None,
            policy=self.launch.policy if is_gated else None,
            offline=self.launch.offline,
        )
        return engine.verify([folder, *self.audit.manifests], expected, progress)
