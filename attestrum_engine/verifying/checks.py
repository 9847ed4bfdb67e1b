"""The outcome of verifying: one line for each check, and a verdict that claims no more."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Literal, Self

from attestrum_engine.base.errors import SchemaError, VerificationError
from attestrum_engine.base.messages import Message, Spelling
from attestrum_engine.base.text import counted, visible
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.verifying.proved import Proved, in_words

VERDICT_VERSION = "attestrum-verify/1"
NAMED = 5
"""How many of the documents or files with some fault a sentence names."""
LISTED = 50
"""How many files that are not covered the text names. The JSON has them all."""

Outcome = Literal["passed", "failed", "not run", "unsupported"]
"""The last is for what this release can't judge. It is neither a pass nor a failure."""
Anchor = Literal["signed", "authentic", "pinned", "consistent"]
"""What ties the files to something outside them: a signer, a SHA-256, a root, or nothing."""
State = Literal["failed", "unsupported", "incomplete"] | Anchor
Basis = Literal["recomputed", "signed", "unchecked"]


@dataclass(frozen=True)
class Check:
    file: str
    name: str
    outcome: Outcome
    detail: str

    @classmethod
    def of(cls, file: str, name: str, fault: str | None, otherwise: str) -> Self:
        return cls(file, name, "failed" if fault else "passed", fault or otherwise)

    @property
    def shown_outcome(self) -> str:
        return {"failed": "FAILED", "unsupported": "UNJUDGED"}.get(self.outcome, self.outcome)

    @property
    def heading(self) -> str:
        """What comes before the detail on its line."""
        return f"  {self.shown_outcome:<8} {visible(self.name):<17} "


@dataclass(frozen=True)
class PolicyResult:
    """How the corpus fared under its policy. A true report of broken rules still verifies."""

    rules: int
    broken: int
    broken_rules: Sequence[str]
    """Their names. policy.md alone gives none."""
    basis: Basis

    def __str__(self) -> str:
        rules = counted(self.rules, "rule")
        text = f"{self.broken:,} of {rules} broken" if self.broken else f"{rules}, none broken"
        basis = {
            "recomputed": "measured again",
            "signed": "as signed",
            "unchecked": "as its report claims, which was NOT checked",
        }[self.basis]
        return f"Policy: {text} ({basis})."


@dataclass(frozen=True)
class Verdict:
    checks: Sequence[Check]
    signers: Sequence[str] = ()
    anchor: Anchor = "consistent"
    """It holds only if no check failed; see `state`."""
    policy: PolicyResult | None = None
    not_covered: Sequence[str] = ()
    """The other files in the folders that were given."""
    is_foreign: bool = False
    """Whether all that failed is a sound bundle with a predicate that we do not know."""
    not_recomputed: Sequence[str] = ()
    """The reports about content whose figures could not be computed again."""
    unsigned_headings: Sequence[str] = ()
    """What a publication says of itself, such as its name, where no signer vouches for that."""
    roots: Mapping[str, str] = field(default_factory=dict)
    """Of each manifest whose rows could be read, by its location."""
    proofs: Sequence[Proved] = ()
    """What the proofs showed. It is empty unless every check held."""

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.outcome == "failed"]

    @property
    def unsupported(self) -> list[Check]:
        return [check for check in self.checks if check.outcome == "unsupported"]

    @property
    def exit_code(self) -> int:
        if not self.failures:
            return SchemaError.exit_code if self.unsupported else 0
        return SchemaError.exit_code if self.is_foreign else VerificationError.exit_code

    @property
    def state(self) -> State:
        if self.failures:
            return "failed"
        if self.unsupported:
            return "unsupported"
        # Anyone can state that they read other documents. Only a signer answers for that.
        return "incomplete" if self.not_recomputed and self.anchor != "signed" else self.anchor

    @property
    def conclusion(self) -> str:
        return " ".join([self.claim, *self.caveats])

    @property
    def claim(self) -> str:
        names = ", ".join(dict.fromkeys(check.name for check in self.failures))
        unjudged = ", ".join(
            dict.fromkeys(f"{check.file} ({check.name})" for check in self.unsupported)
        )
        claim = {
            "failed": f"FAILED: {counted(len(self.failures), 'check')} did not hold: {names}.",
            "unsupported": f"NOT VERIFIED: this release can't judge {unjudged}. No other check failed.",
            "incomplete": "INCOMPLETE: no check failed, but not all could be run.",
            "signed": f"Signed by {' and '.join(self.signers)}. That covers the content and the labels.",
            "authentic": "Authentic: this is the file with the SHA-256 that you gave, labels included.",
            "pinned": "The content is that of the root that you gave. A root does not cover labels.",
            "consistent": (
                "Consistent, which says nothing of who made it. For that, verify it against a root, "
                "a SHA-256 or a signer that you trust."
            ),
        }[self.state]
        if not self.proofs:
            return claim
        if self.proofs[0].order != "checked":  # There is no manifest for the claim to be about.
            signers = " and ".join(self.signers)
            claim = (
                f"The root is signed by {signers}." if signers else "That is a root that you gave."
            )
        return " ".join(in_words(self.proofs, claim))

    @property
    def caveats(self) -> list[str]:
        """What a reader must not miss, even where every check passed."""
        caveats = [] if self.policy is None else [str(self.policy)]
        if self.not_recomputed:
            files = ", ".join(self.not_recomputed)
            caveats.append(f"NOT computed again, so the figures may be false: {files}.")
        if self.unsigned_headings:
            caveats.append(f"Only as stated, and NOT signed: {'; '.join(self.unsigned_headings)}.")
        if self.not_covered:
            others = Offenders("", len(self.not_covered), list(self.not_covered[:NAMED]))
            caveats.append(f"Not covered: {others.listed}.")
        return caveats

    def require_passed(self, action: str) -> None:
        """Raise unless every check held. `action` completes "nothing was …", as "signed" does."""
        if self.failures:
            check = self.failures[0]
            error = SchemaError if self.is_foreign else VerificationError
            problem = f"nothing was {action}, as the {check.name} check failed: "
            raise error(f"{check.file}: {problem}", check.detail)
        if self.unsupported:
            check = self.unsupported[0]
            raise SchemaError(f"{check.file}: nothing was {action}: ", check.detail)

    def spelt(self, spelling: Spelling) -> Self:
        """With the options that the checks' details name spelt in this way."""
        checks = [replace(one, detail=Message(one.detail).spelt(spelling)) for one in self.checks]
        return replace(self, checks=checks)

    def by_file(self) -> list[tuple[list[str], list[Check]]]:
        """Each file's checks. Files that fared exactly alike share theirs."""
        of_file: dict[str, list[Check]] = {}
        for check in self.checks:
            of_file.setdefault(check.file, []).append(replace(check, file=""))
        alike: dict[tuple[Check, ...], list[str]] = {}
        for file, checks in of_file.items():
            alike.setdefault(tuple(checks), []).append(file)
        return [(files, list(checks)) for checks, files in alike.items()]

    def lists(self) -> list[str]:
        """The lines for what the conclusion has no room to name."""
        lines = []
        if self.policy and self.policy.broken_rules:
            lines += ["Broken rules", *(f"  {name}" for name in self.policy.broken_rules)]
        if len(self.not_covered) > NAMED:
            lines += ["Not covered", *(f"  {name}" for name in self.not_covered[:LISTED])]
        if len(self.not_covered) > LISTED:
            lines.append(f"  and {len(self.not_covered) - LISTED:,} more, which the JSON names")
        return lines

    def text(self) -> str:
        lines = []
        for files, checks in self.by_file():
            lines += [*files, *(check.heading + check.detail for check in checks)]
        return "\n".join(map(visible, [*lines, *self.lists(), self.conclusion]))

    def json(self) -> bytes:
        checks = [
            {key: visible(text) for key, text in asdict(check).items()} for check in self.checks
        ]
        policy = self.policy and asdict(self.policy) | {
            "broken_rules": list(map(visible, self.policy.broken_rules))
        }
        return json_bytes(
            {
                "version": VERDICT_VERSION,
                "ok": self.exit_code == 0,
                "verdict": self.state,
                "signers": [] if self.exit_code else list(map(visible, self.signers)),
                "checks": checks,
                "policy": policy,
                "not_covered": list(map(visible, self.not_covered)),
                "not_recomputed": list(map(visible, self.not_recomputed)),
                "proofs": [asdict(one) | {"file": visible(one.file)} for one in self.proofs],
            }
        )


@dataclass
class Offenders:
    """A count of documents with some fault, and the first few of them."""

    fault: str
    count: int = 0
    names: list[str] = field(default_factory=list)

    def add(self, *names: str, count: int = 1) -> None:
        self.count += count
        self.names += names[: NAMED - len(self.names)]

    @property
    def listed(self) -> str:
        return ", ".join([*self.names, "…"] if self.count > len(self.names) else self.names)

    def __str__(self) -> str:
        return f"{self.count:,} {self.fault}: {self.listed}"
