"""Lists and questions in the app: the first time, and again with the index."""

from benchmarks import inputs
from benchmarks.baselines import FEW_ROWS, URL_TEXT
from benchmarks.screens import ESCAPE, RIGHT, Terminal, imports
from benchmarks.timing import RUNS, Timing, attestrum, forget, heading, once, report, script, timed

COUNTED = "→ MIT"


def _lists(old: str, new: str) -> None:
    for title, arguments, baseline, first_ratio in (
        ("`list --where`", f'{old} --where "{FEW_ROWS}"', f"where {old}", 1.5),
        ("`list --change removed`", f"{old} {new} --change removed", f"removed {old} {new}", 1.0),
    ):
        duckdb = "DuckDB", timed(script("baselines.py", f"{baseline} theirs.parquet"))
        command = attestrum(f"list {arguments} --out work/rows.parquet")
        report(title, timed(command), duckdb, ratio=first_ratio, megabytes=500)
        report(f"{title}, again", timed(command, keep=True), duckdb, ratio=0.5, megabytes=500)
        if "--where" in arguments:
            another = attestrum(
                f"list {arguments.replace('> 100', '> 101')} --out work/rows.parquet"
            )
            report(f"{title}, then another filter", once(another), duckdb, megabytes=500)


def _session(old: str, new: str, url_text: str) -> dict[str, Timing]:
    terminal = Terminal(attestrum(f"{old} {new}"))
    times = {"open": terminal.wait_for(COUNTED)}
    terminal.press("1z", "CC-BY-NC")
    terminal.press(RIGHT * 4, "web-2026")
    times["lens"] = terminal.press(RIGHT, r"site\d+\.example")
    terminal.press("2", r"site\d+\.example")
    terminal.press(f"/{url_text}")
    times["find"] = terminal.press("\r", r"\d of [\d,]+ documents")
    terminal.press(ESCAPE, r"row 1 of")
    times["sort"] = terminal.press("s", r"▸.{25}[ \d.]+ [kM]B")
    return times | {"quit": terminal.quit()}


def _app(old: str, new: str, megabytes: int) -> None:
    forget()
    first = _session(old, new, URL_TEXT)
    later = [_session(old, new, URL_TEXT) for _ in range(min(RUNS, 2))]
    libraries = imports()
    report("Opening two versions, until all is counted", first["open"], libraries)
    report("The same, again", min(one["open"] for one in later), libraries, ratio=2.5)
    for job, title in ("lens", "The domain lens"), ("sort", "Sorting"), ("find", "Finding in URLs"):
        duckdb = "DuckDB", timed(script("baselines.py", f"{job} {new}"), keep=True)
        report(title, first[job], duckdb)
        report("The same, again", min(one[job] for one in later), duckdb, ratio=1 / 3)
    other = min(_session(old, new, text)["find"] for text in ("site78.", "site79."))
    report("Finding other text, with the index", other, duckdb, ratio=1 / 3)
    report("Quitting; the first session's memory", first["quit"], megabytes=megabytes)


def again() -> None:
    heading("Lists and questions on 10M rows")
    _lists(*inputs.manifests())
    _app(*inputs.manifests(), megabytes=1000)


def huge_again() -> None:
    heading("Lists and questions on 100M rows")
    _lists(*inputs.manifests(100_000_000))
    _app(*inputs.manifests(100_000_000), megabytes=2000)
