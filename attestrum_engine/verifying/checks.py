"""The outcome of verifying: one line for each check, and a verdict that claims no more."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import zip_longest
from typing import Literal, Self

from attestrum_engine.errors import SchemaError, VerificationError
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.text import counted, visible

NAMED = 5

Outcome = Literal["passed", "failed", "not run", "unsupported"]
"""The last is for what this release can't judge. It is neither a pass nor a failure."""
State = Literal["failed", "unsupported", "signed", "authentic", "pinned", "consistent"]


@dataclass(frozen=True)
class Check:
    file: str
    name: str
    outcome: Outcome
    detail: str

    @classmethod
    def of(cls, file: str, name: str, fault: str | None, otherwise: str) -> Self:
        return cls(file, name, "failed" if fault else "passed", fault or otherwise)


@dataclass(frozen=True)
class Verdict:
    checks: Sequence[Check]
    signers: Sequence[str] = ()
    """Who signed the manifests. It is empty unless every one of them is covered."""
    is_unsupported: bool = False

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
        return SchemaError.exit_code if self.is_unsupported else VerificationError.exit_code

    @property
    def state(self) -> State:
        passed = {check.name for check in self.checks if check.outcome == "passed"}
        if self.failures:
            return "failed"
        if self.unsupported:
            return "unsupported"
        if self.signers:
            return "signed"
        return (
            "authentic"
            if "--sha256" in passed
            else "pinned"
            if "--root" in passed
            else "consistent"
        )

    @property
    def conclusion(self) -> str:
        names = ", ".join(dict.fromkeys(check.name for check in self.failures))
        unjudged = ", ".join(dict.fromkeys(check.name for check in self.unsupported))
        return {
            "failed": f"FAILED: {counted(len(self.failures), 'check')} did not hold: {names}.",
            "unsupported": f"NOT VERIFIED: this release can't judge {unjudged}. No other check failed.",
            "signed": f"Signed by {' and '.join(self.signers)}. That covers the content and the labels.",
            "authentic": "Authentic: this is the file with the SHA-256 that you gave, labels included.",
            "pinned": "The content is that of the root that you gave. A root does not cover labels.",
            "consistent": "Consistent, which says nothing of who made it. For that, pass --root, --sha256 or a signer.",
        }[self.state]

    def text(self) -> str:
        lines, file = [], None
        for check in self.checks:
            if check.file != file:
                lines.append(file := check.file)
            outcome = check.outcome.upper() if check.outcome == "failed" else check.outcome
            lines.append(f"  {outcome:<8} {check.name:<18}{check.detail}")
        return "\n".join(map(visible, [*lines, self.conclusion]))

    def json(self) -> bytes:
        checks = [
            {key: visible(text) for key, text in asdict(check).items()} for check in self.checks
        ]
        return json_bytes(
            {
                "version": "attestrum-verify/1",
                "ok": self.exit_code == 0,
                "verdict": self.state,
                "signers": [] if self.exit_code else list(map(visible, self.signers)),
                "checks": checks,
            }
        )


def first_difference(found: object, expected: object, path: str = "") -> str | None:
    """Where two JSON values first differ, in words."""
    if isinstance(found, dict) and isinstance(expected, dict):
        members = [
            (f"{path}.{key}".lstrip("."), found.get(key, ...), expected.get(key, ...))
            for key in sorted(found | expected)
        ]
    elif isinstance(found, list) and isinstance(expected, list):
        pairs = zip_longest(found, expected, fillvalue=...)
        members = [(f"{path}[{index}]", *pair) for index, pair in enumerate(pairs)]
    elif type(found) is type(expected) and found == expected:
        return None
    else:
        is_, should_be = (
            "absent" if value is ... else json.dumps(value, ensure_ascii=False)[:100]
            for value in (found, expected)
        )
        return f"{path or 'it'} is {is_}, and should be {should_be}"
    return next(filter(None, (first_difference(a, b, inner) for inner, a, b in members)), None)


@dataclass
class Named:
    """A count of documents with some fault, and the first few of them."""

    fault: str
    count: int = 0
    names: list[str] = field(default_factory=list)

    def add(self, *names: str, count: int = 1) -> None:
        self.count += count
        self.names += names[: NAMED - len(self.names)]

    def __str__(self) -> str:
        return f"{self.count:,} {self.fault}: {', '.join(self.names)}{', …' * (self.count > len(self.names))}"
