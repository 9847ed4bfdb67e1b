"""The app in a real terminal while it scans the real corpus: keys, and quitting."""

import os
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, cycle
from pathlib import Path
from unittest.mock import patch

import psutil

from benchmarks import inputs
from benchmarks.content import GSM8K, PHRASES
from benchmarks.screens import DOWN, Terminal
from benchmarks.timing import Timing, attestrum, heading, report

KEYS = 40
SECONDS_APART = 0.1


@contextmanager
def _first_run(arguments: str) -> Iterator[Terminal]:
    """With no index and no compiled code. It must leave no process, draft or temporary file."""
    home = Path("first-run").absolute()
    shutil.rmtree(home, ignore_errors=True)
    (home / "tmp").mkdir(parents=True)
    places = {"ATTESTRUM_CACHE": home, "NUMBA_CACHE_DIR": home, "TMPDIR": home / "tmp"}
    with patch.dict(os.environ, {name: str(place) for name, place in places.items()}):
        terminal = Terminal(attestrum(arguments))
    terminal.wait_for("Needs attention|5 Findings\\s.*5 Findings")
    yield terminal
    left: list[object] = [*home.rglob("*.tmp"), *(home / "tmp").iterdir()]
    left += [one for one in psutil.process_iter(["cmdline"]) if _is_scanner_in(one, home)]
    if left:
        sys.exit(f"The app left {left}")


def _is_scanner_in(process: psutil.Process, home: Path) -> bool:
    is_scanner = "attention.scanner" in " ".join(process.info["cmdline"] or ())
    return is_scanner and process.environ().get("ATTESTRUM_CACHE") == str(home)


def _linger(terminal: Terminal, seconds: float) -> None:
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        terminal.rest(0)
        time.sleep(0.01)


def _keys(terminal: Terminal, job: str, presses: Iterator[tuple[str, str]]) -> None:
    seconds, spent = [], terminal.cpu_seconds()
    for _ in range(KEYS):
        _linger(terminal, SECONDS_APART)
        seconds.append(terminal.press(*next(presses), rested=False).seconds)
    report(f"{job}, median of {KEYS}", Timing(statistics.median(seconds)), seconds=0.05)
    report(f"{job}, the slowest", Timing(max(seconds)))
    report(f"{job}, the app's CPU time for each", Timing((terminal.cpu_seconds() - spent) / KEYS))


def _both_keys(terminal: Terminal, when: str) -> None:
    _keys(terminal, f"A cursor key{when}", ((DOWN, f"row {row} of") for row in count(2)))
    tabs = cycle([("1", "Licence"), ("2", r"row \d+ of")])
    _keys(terminal, f"A key that changes tab{when}", tabs)


def _quit(terminal: Terminal, job: str) -> None:
    report(f"`q` {job}", terminal.quit(), seconds=0.5)


def while_scanning(version: str | None = None) -> None:
    heading("The app, in a first scan of 975 MB")
    arguments = f"{version or inputs.real(5)[1]} --against {GSM8K}"
    with _first_run(arguments) as terminal:
        terminal.press("2", "row 1 of")
        _both_keys(terminal, ", before the scan")
        terminal.press("g", "row 1 of")
        report("What the labels tell", terminal.press("5", "not checked", rested=False))
        terminal.press("2", "row 1 of", rested=False)
        _both_keys(terminal, "")
        terminal.press("5", r"scan \d/", rested=False)
        _quit(terminal, "while it reads; the memory of all its processes")
    with _first_run(arguments) as terminal:
        terminal.press("5", "scan 1/", rested=False)
        _linger(terminal, 3)
        _quit(terminal, "while the scan compiles")
    with _first_run(arguments) as terminal:
        terminal.press(f"/{PHRASES[0]}", PHRASES[0])
        terminal.press("\r")
        _linger(terminal, 1)
        _quit(terminal, "while a search compiles")
    with _first_run(f"{inputs.one_long_text()} --against {GSM8K}") as terminal:
        terminal.press("5", "scan 2/", rested=False)
        _linger(terminal, 3)
        _quit(terminal, "in one document of 195 MB")
