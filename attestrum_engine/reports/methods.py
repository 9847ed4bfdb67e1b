"""What every report about content states: by which method, and how much was read."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from attestrum_engine.content.coverage import Coverage
    from attestrum_engine.content.method import Method


def method_json(method: Method) -> dict[str, Any]:
    return {"name": method.name, "version": method.version, "parameters": dict(method.parameters)}


def coverage_json(coverage: Coverage) -> dict[str, Any]:
    """In distinct documents. `unread` has only the reasons that apply."""
    return {
        **coverage.total._asdict(),
        "read": coverage.read._asdict(),
        "unread": {why.name.lower(): weight._asdict() for why, weight in coverage.unread.items()},
        "unread_digest": coverage.unread_digest,
    }
