"""Times processes, and prints the results as a Markdown table."""

import os
import shlex
import shutil
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

HERE = Path(__file__).parent
ATTESTRUM = [sys.executable, "-m", "attestrum_tui"]
RUNS = int(os.environ.get("RUNS", 3))


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    megabytes: float = 0


class PeakMemory:
    """The most that a process and its children held at once, sampled ten times a second."""

    def __init__(self, pid: int) -> None:
        self.megabytes = 0.0
        self._process = psutil.Process(pid)
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while self._process.is_running():
            try:
                family = [self._process, *self._process.children(recursive=True)]
                self.megabytes = max(
                    self.megabytes, sum(one.memory_info().rss for one in family) / 1e6
                )
            except psutil.Error:
                pass
            time.sleep(0.1)

    def at_exit(self) -> tuple[int, float]:
        """Waits for the exit code. The kernel knows one process's peak better than samples do."""
        _, status, usage = os.wait4(self._process.pid, 0)
        kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
        return os.waitstatus_to_exitcode(status), max(self.megabytes, kilobytes * 1024 / 1e6)


def attestrum(arguments: str) -> list[str]:
    return [*ATTESTRUM, *shlex.split(arguments)]


def script(name: str, arguments: str) -> list[str]:
    return [sys.executable, str(HERE / name), *shlex.split(arguments)]


def once(command: list[str], cwd: str | None = None) -> Timing:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    process.returncode, megabytes = PeakMemory(process.pid).at_exit()
    seconds = time.perf_counter() - start
    if process.returncode not in (0, 9):
        sys.exit(f"{shlex.join(command)} failed:\n{process.stderr.read().decode()}")
    return Timing(seconds, megabytes)


def forget() -> None:
    """Compiled code stays."""
    shutil.rmtree(Path(os.environ["ATTESTRUM_CACHE"], "index"), ignore_errors=True)


def timed(command: list[str], *, keep: bool = False) -> Timing:
    """The least time and the most memory of `RUNS` runs.

    Unless told to `keep` them, each starts with no `work` folder and no index.
    """
    runs: list[Timing] = []
    while len(runs) < RUNS and sum(run.seconds for run in runs) < 25:
        if not keep:
            shutil.rmtree("work", ignore_errors=True)
            forget()
        runs.append(once(command))
    return Timing(min(run.seconds for run in runs), max(run.megabytes for run in runs))


def heading(title: str) -> None:
    print(
        f"\n### {title}\n\n| Job | Seconds | MB | Baseline | Ratio | Target |\n|---|---:|---:|---|---:|---|"
    )


def report(
    job: str,
    ours: Timing,
    baseline: tuple[str, Timing] | None = None,
    *,
    ratio: float | None = None,
    seconds: float | None = None,
    megabytes: int | None = None,
) -> None:
    """`ratio`, `seconds` and `megabytes` are the most that the target allows."""
    reached = ours.seconds / baseline[1].seconds if baseline else 0
    limits = [
        (ratio, reached, "{:.2f}×"),
        (seconds, ours.seconds, "{} s"),
        (megabytes, ours.megabytes, "{} MB"),
    ]
    targets = [
        form.format(most) + (" met" if value <= most else " **missed**")
        for most, value, form in limits
        if most
    ]
    cells = [
        job,
        f"{ours.seconds:.{3 if ours.seconds < 0.1 else 2}f}",
        f"{ours.megabytes:.0f}" if ours.megabytes else "",
        f"{baseline[0]}, {baseline[1].seconds:.2f} s" if baseline else "",
        f"{reached:.2f}×" if baseline else "",
        ", ".join(targets),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
