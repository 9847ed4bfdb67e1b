"""The keys of the key bars, in a real terminal.

Each is timed until its screen is painted, and until that is complete with all that it reads or counts.
"""

from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks import inputs
from benchmarks.screens import DOWN, ESCAPE, RIGHT, Terminal
from benchmarks.timing import RUNS, attestrum

ENTER, TAB = "\r", "\t"
LIMIT_MS = 50

Walk = list[tuple[str, str]]
"""Keys, each with what it does. One with no name only leads to the next. It ends as it began."""

ONE_VERSION: Walk = [
    ("2", "Documents"), (DOWN, "Next row"), ("G", "Last row"), ("g", "First row"),
    ("u", "Unmask the preview"), ("u", ""), ("p", "Preview off"), ("p", "Preview on"),
    ("s", "Sort"), ("S", "Reverse"), ("s", ""), ("s", ""), ("s", ""),
    ("m", "Mark bar in the list"), ("f", "Save a mark in the list"),
    (ENTER, "Open the reader"), ("n", "Next document"), ("p", "Previous document"),
    (TAB, "Labels or text"), (TAB, ""), ("/", "Find box in the reader"), ("the", ""),
    (ENTER, "Find words"), ("]", "Next hit"),
    ("m", "Mark bar in the reader"), ("f", "Save a mark in the reader"),
    (ESCAPE, "Close the reader"),
    ("5", "Findings"), (RIGHT, "Next panel"), ("4", "Checks"), ("1", "Overview"),
    ("z", "Zoom"), ("z", "Zoom out"), ("b", "By bytes"), ("b", ""),
    ("x", "Count other rows"), ("x", ""), ("x", ""), (ENTER, "Drill in"), (ESCAPE, "Go back"),
    ("/", "Search box"), ("a", "A letter"), (ESCAPE, "Close the search box"),
    ("r", "Sample dialog"), (ENTER, "Draw a sample"), (ESCAPE, ""),
    ("e", "Export dialog"), (ESCAPE, "Close a dialog"), ("?", "Help"), (ESCAPE, ""),
]  # fmt: skip
VERSIONS: Walk = [
    ("3", "Changes"), ("v", "Other version"), ("v", ""), ("6", "History"), ("2", ""),
    ("/edit = 'revised'\r", ""), (ENTER, ""), ("d", "Difference"), ("n", "Next pair"),
    ("w", "Ignore formatting"), (ESCAPE, "Close the difference"), (ESCAPE, ""), (ESCAPE, ""),
    ("/overlap > 0\r", ""), (ENTER, ""), ("o", "Probe"), (ESCAPE, ""), (ESCAPE, ""),
    (ESCAPE, ""), ("/cluster IS NOT NULL\r", ""), (ENTER, ""), ("a", "Near copies"),
    (ESCAPE, ""), (ESCAPE, ""), ("1", ""),
]  # fmt: skip


def _walk(title: str, arguments: str, walk: Walk) -> None:
    Path("keys.jsonl").unlink(missing_ok=True)
    terminal = Terminal(attestrum(arguments))
    terminal.wait_for(r"read [\d,]+ of [\d,]+ distinct")
    terminal.rest(2)
    answers = defaultdict(list)
    for _ in range(1 + RUNS):
        for key, job in walk:
            answers[job].append(terminal.answer(key))
    terminal.quit()
    print(f"\n### {title}\n\n| Key | First time, ms | Complete | Again, ms | Complete | Target |")
    print("|---|---:|---:|---:|---:|---|")
    for job, (first, *later) in answers.items():
        if job:
            figures = [1000 * one for one in (*first, *map(median, zip(*later, strict=True)))]
            verdict = "met" if max(figures[::2]) <= LIMIT_MS else "**missed**"
            cells = [job, *(f"{one:.0f}" for one in figures), f"{LIMIT_MS} ms {verdict}"]
            print(f"| {' | '.join(cells)} |", flush=True)


def on_demo() -> None:
    _walk("Keys, in the demo", "demo", ONE_VERSION + VERSIONS)


def on_real(version: str) -> None:
    _walk("Keys, in 195 MB of manuals", f"{version} --review keys.jsonl", ONE_VERSION)


def keys() -> None:
    on_demo()
    on_real(inputs.real(1)[1])
