"""The app in a real terminal: from a key going in to the awaited text coming out."""

import fcntl
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import termios
import time

import psutil

from benchmarks import inputs
from benchmarks.timing import RUNS, PeakMemory, Timing, attestrum, forget, heading, report, timed

DOWN, RIGHT, ESCAPE = "\x1b[B", "\x1b[C", "\x1b[27u"
_CONTROL = re.compile(rb"\x1b\[[0-9;?<>=$ ]*[A-Za-z]")
_CURSOR_MOVE = re.compile(rb"\x1b\[\d*;?\d*H")
SLOW_LENSES = {
    "domain": r"site\d+\.example",
    "opt-out": "opted out",
    "copies": "1 copy",
    "size": "kB –",
    "date": "2023",
    "MIME type": "text/plain",
    "exclusion": "robots_disallow",
}


class Terminal:
    def __init__(self, command: list[str]) -> None:
        self._near, far = pty.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", 40, 140, 0, 0))
        self._since = time.perf_counter()
        self._process = subprocess.Popen(
            command,
            stdin=far,
            stdout=far,
            stderr=far,
            env=os.environ | {"TERM": "xterm-256color"},
            start_new_session=True,
        )
        self._memory = PeakMemory(self._process.pid)
        os.close(far)

    def _read(self, seconds: float) -> bytes:
        try:
            return (
                os.read(self._near, 1 << 16)
                if select.select([self._near], [], [], seconds)[0]
                else b""
            )
        except OSError:  # The program has ended.
            return b""

    def wait_for(self, pattern: str) -> Timing:
        seen = b""
        while not re.search(pattern.encode(), _CONTROL.sub(b"", seen)):
            if time.perf_counter() - self._since > 200:
                self._process.kill()
                sys.exit(
                    f"Never saw {pattern}, only {_CONTROL.sub(b'', seen)[-1500:].decode(errors='replace')}"
                )
            seen = seen[-30_000:] + self._read(0.05)
        return Timing(time.perf_counter() - self._since)

    def cpu_seconds(self) -> float:
        """Of the program itself, without its children."""
        if sys.platform == "linux":  # What clock_getcpuclockid gives. psutil counts in 10 ms.
            return time.clock_gettime(~self._process.pid << 3 | 2)
        return sum(psutil.Process(self._process.pid).cpu_times()[:2])

    def rest(self, seconds: float = 0.5) -> None:
        while self._read(seconds):
            pass

    def press(self, keys: str, pattern: str = "", *, rested: bool = True) -> Timing:
        self.rest(0.5 if rested else 0)
        self._since = time.perf_counter()
        os.write(self._near, keys.encode())
        return self.wait_for(pattern)

    def answer(self, key: str, most: float = 60, quiet: float = 0.2) -> tuple[float, float] | None:
        """The seconds until a key's first paint, and until its last within `most` seconds.

        None if the key does nothing here.
        """
        self.rest(0)
        start, paints = time.perf_counter(), []
        os.write(self._near, key.encode())
        while output := self._read(quiet if paints else 1):
            if paints or _CURSOR_MOVE.search(
                output
            ):  # A new screen first sets the pointer's shape.
                paints.append(time.perf_counter() - start)
            if paints and paints[-1] > most:
                break
        return (paints[0], paints[-1]) if paints else None

    def quit(self) -> Timing:
        self.press("q", rested=False)
        while self._read(5):
            pass
        self._process.returncode, megabytes = self._memory.at_exit()
        return Timing(time.perf_counter() - self._since, megabytes)


def _first_rows(command: list[str], pattern: str = r"site\d+\.example") -> Timing:
    def attempt() -> float:
        forget()
        terminal = Terminal(command)
        seconds = terminal.wait_for(pattern).seconds
        terminal.quit()
        return seconds

    return Timing(min(attempt() for _ in range(RUNS)))


def imports() -> tuple[str, Timing]:
    return "importing the libraries", timed(
        [sys.executable, "-c", "import textual.app, pyarrow.parquet, polars"]
    )


def _median(timings: list[Timing]) -> Timing:
    return Timing(statistics.median(timing.seconds for timing in timings))


def _session(old: str, new: str, *, has_targets: bool, megabytes: int) -> None:
    def row(job: str, timing: Timing, seconds: float | None = None) -> None:
        report(job, timing, seconds=seconds if has_targets or seconds == 0.05 else None)

    forget()
    terminal = Terminal(attestrum(f"{old} {new}"))
    row("Both versions counted, and their changes shown", terminal.wait_for("→ MIT"))
    row("Zoom a panel", terminal.press("1z", "CC-BY-NC"))
    terminal.press(RIGHT * 4, "web-2026")
    for lens, pattern in SLOW_LENSES.items():
        row(f"The {lens} lens", terminal.press(RIGHT, pattern), 1)
    terminal.press(RIGHT + "z", "Source type")
    row("Drill into a licence", terminal.press("\r", r"crawl[ █]+.*\d%"), 0.2)
    row("Go back", terminal.press(ESCAPE, "CC-BY-4.0"), 0.2)
    row("Open Documents", terminal.press("2", r"site\d+\.example"))
    row(
        "A cursor key, median of 20",
        _median([terminal.press(DOWN, f"row {number} of") for number in range(2, 22)]),
        0.05,
    )
    tabs = [
        terminal.press(key, pattern) for key, pattern in [("1", "Licence"), ("2", "trained on")] * 5
    ]
    row("A key that changes tab, median of 10", _median(tabs), 0.05)
    row("Jump to the last row", terminal.press("G", r"▸[a-z, ]*ff"))
    row("Read a document", terminal.press("\r", "sha256"))
    terminal.press(ESCAPE, "row ")
    row("Sort by size", terminal.press("s", r"▸[a-z, ]*[0-9a-f]{8} +[\d.]+ [kM]B"))
    terminal.press("/site12.example")
    row("Find text in URLs", terminal.press("\r", r"\d of [\d,]+ documents"))
    terminal.press(ESCAPE + "3", "relabelled")
    row("List the removed documents", terminal.press(DOWN + "\r", r"site\d+\.example"))
    terminal.press(ESCAPE + "2s", "fetched ▼")
    report("`q` during a sort; the session's memory", terminal.quit(), megabytes=megabytes)


def app() -> None:
    heading("The app, on two versions of 10M rows")
    old, new = inputs.manifests()
    first = _first_rows(attestrum(old))
    report("First rows", first, imports(), ratio=2)
    report(
        "First rows",
        first,
        ("VisiData", _first_rows([inputs.rival("vd"), old], r"text/plain")),
        ratio=0.5,
    )

    _session(old, new, has_targets=True, megabytes=1000)


def tiny_app() -> None:
    heading("The app, on two versions of 2,000 rows")
    old, new = inputs.manifests(2000)
    report("First rows", _first_rows(attestrum(f"{old} {new}")), imports(), ratio=2)
    _session(old, new, has_targets=True, megabytes=1000)


def huge_app() -> None:
    heading("The app, on two versions of 100M rows")
    old, new = inputs.manifests(100_000_000)
    report("First rows", _first_rows(attestrum(f"{old} {new}")), imports(), ratio=2)
    _session(old, new, has_targets=False, megabytes=2000)
