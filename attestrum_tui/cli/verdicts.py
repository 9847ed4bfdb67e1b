"""A verdict on a terminal: wrapped to its width, with failures and the conclusion set apart."""

import textwrap

import click

from attestrum_engine import verifying
from attestrum_engine.base import visible

_COLOURS = {"passed": "green", "failed": "red", "unsupported": "yellow", "not run": "yellow"}
_LEAST_WIDTH = 60


def for_terminal(verdict: "verifying.Verdict", width: int) -> str:
    lines = []
    for files, checks in verdict.by_file():
        lines += [click.style(visible(file), bold=True) for file in files]
        for check in checks:
            text = _wrapped(check.detail, width, check.heading)
            outcome = click.style(check.shown_outcome, fg=_COLOURS[check.outcome])
            lines.append(text.replace(check.shown_outcome, outcome, 1))
    lines += map(visible, verdict.lists())
    lines += ["", click.style(_wrapped(verdict.claim, width), bold=True)]
    lines += [_wrapped(caveat, width) for caveat in verdict.caveats]
    return "\n".join(lines)


def _wrapped(text: str, width: int, heading: str = "") -> str:
    """Roots, paths and options stay whole, so that they can be copied."""
    return textwrap.fill(
        visible(text),
        max(width, _LEAST_WIDTH),
        initial_indent=heading,
        subsequent_indent=" " * len(heading),
        break_long_words=False,
        break_on_hyphens=False,
    )
