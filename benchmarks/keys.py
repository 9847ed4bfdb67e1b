"""The keys of the key bars, in a real terminal.

Each is timed until its screen is painted, and until that is complete with all that it reads or counts.
"""

from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks import inputs
from benchmarks.screens import DOWN, ESCAPE, RIGHT, Terminal
from benchmarks.timing import RUNS, attestrum, forget

ENTER, TAB, LEFT = "\r", "\t", "\x1b[D"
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
    ("e", "Export dialog"), (DOWN, "Another export"), (ESCAPE, "Close a dialog"),
    ("?", "Help"), (DOWN, "Scroll the help"), (ESCAPE, ""), ("t", "Light or dark"), ("t", ""),
    ("y", "Copy"),
]  # fmt: skip
VERSIONS: Walk = [
    ("3", "Changes"), ("v", "Other version"), ("v", ""), ("6", "History"),
    (RIGHT, "Next chart"), (LEFT, ""), ("2", ""),
    ("/edit = 'revised'\r", ""), (ENTER, ""), ("d", "Difference"), ("n", "Next pair"),
    ("w", "Ignore formatting"), (ESCAPE, "Close the difference"), (ESCAPE, ""), (ESCAPE, ""),
    ("/overlap > 0\r", ""), (ENTER, ""), ("o", "Probe"), (ESCAPE, ""), (ESCAPE, ""),
    (ESCAPE, ""), ("/cluster IS NOT NULL\r", ""), (ENTER, ""), ("a", "Near copies"),
    (ESCAPE, ""), (ESCAPE, ""), ("1", ""),
]  # fmt: skip


def _opened(arguments: str, ready: str = r"read [\d,]+ of [\d,]+ distinct") -> Terminal:
    forget()
    Path("keys.jsonl").unlink(missing_ok=True)
    terminal = Terminal(attestrum(arguments))
    terminal.wait_for(ready)
    terminal.rest(2)
    return terminal


def _walk(title: str, terminal: Terminal, walk: Walk) -> None:
    answers = defaultdict(list)
    for _ in range(1 + RUNS):
        for key, job in walk:
            if (answer := terminal.answer(key)) and job:
                answers[job].append(answer)
    terminal.quit()
    print(f"\n### {title}\n\n| Key | First time, ms | Complete | Again, ms | Complete | Target |")
    print("|---|---:|---:|---:|---:|---|")
    for job, (first, *later) in answers.items():
        figures = [1000 * one for one in (*first, *map(median, zip(*later, strict=True)))]
        _row(job, figures, max(figures[::2]))


def _row(job: str, figures: list[float], judged: float) -> None:
    verdict = "met" if judged <= LIMIT_MS else "**missed**"
    cells = [job, *(f"{one:.0f}" for one in figures), f"{LIMIT_MS} ms {verdict}"]
    print(f"| {' | '.join(cells)} |", flush=True)


def on_demo() -> None:
    _walk("Keys, in the demo", _opened("demo"), ONE_VERSION + VERSIONS)


def on_real() -> None:
    terminal = _opened(f"{inputs.real(1)[1]} --review keys.jsonl")
    _walk("Keys, in 195 MB of manuals", terminal, ONE_VERSION)


def on_large() -> None:
    terminal = _opened(f"{inputs.manifests()[1]} --review keys.jsonl", "no store")
    _walk("Keys, in 10M rows", terminal, ONE_VERSION)


def during_scan() -> None:
    """One walk. The scan paints all the time, so nothing tells when a key's screen is complete.

    A figure near 0 is such a paint, which was on its way as the key went in.
    """
    terminal = _opened(f"{inputs.real(5)[1]} --review keys.jsonl", "not scanned")
    terminal.press("5", "scan 1/")
    print(
        "\n### Keys, during a scan of 975 MB\n\n| Key | First time, ms | Target |\n|---|---:|---|"
    )
    for key, job in ONE_VERSION:
        if job == "Next hit":  # In these swapped letters there is none, so it would draw nothing.
            continue
        if (answer := terminal.answer(key, most=0.15, quiet=0.1)) and job:
            _row(job, [1000 * answer[0]], 1000 * answer[0])
    terminal.press("5", r"scan \d/", rested=False)  # It must not have ended.
    terminal.quit()


def keys() -> None:
    on_demo()
    on_real()
    on_large()
    during_scan()
