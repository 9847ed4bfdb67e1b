"""Questions about the text of a real corpus. The corpus and most baselines come from ../shared."""

import sys

from benchmarks import inputs
from benchmarks.inputs import SHARED
from benchmarks.timing import Timing, attestrum, heading, once, report, script, timed

PHRASES = "the kernel will refuse to load", "returns the number of bytes written"
PATTERN = r"[A-Z][a-z]+ [0-9]{1,2}, (19|20)[0-9]{2}"
GSM8K = SHARED / "corpora" / "gsm8k-test.jsonl"
MAPPED = "cluster,near_copies,emails,secrets,detected_language"


def _theirs(job: str, corpus: str, *arguments: object) -> Timing:
    baselines = SHARED / "tools" / "question_baselines.py"
    return timed([sys.executable, *map(str, (baselines, job, corpus, *arguments))])


def _compile() -> None:
    """Only a user's very first run waits for this."""
    version = inputs.tiny()[0]
    report(
        "Compiling, in a first `scan`",
        once(attestrum(f"scan {version} --against {GSM8K} --out work")),
    )
    once(attestrum(f"search {version} 'of the'"))


def content() -> None:
    heading("Inside 975 MB of text")
    corpus, version = inputs.real(5)
    _compile()

    def measure(job: str, arguments: str, baseline: tuple[str, Timing], ratio: float) -> None:
        report(job, timed(attestrum(arguments)), baseline, ratio=ratio, megabytes=1000)

    duckdb = "DuckDB", _theirs("search", corpus, PHRASES[0])
    measure("`search`, while it indexes", f"search {version} '{PHRASES[0]}'", duckdb, 1.5)
    again = once(attestrum(f"search {version} '{PHRASES[1]}'"))
    report("`search`, another phrase", again, duckdb, ratio=1 / 3, megabytes=1000)
    duckdb = "DuckDB", _theirs("regex", corpus, PATTERN)
    measure("`search --regex`", f"search {version} --regex '{PATTERN}'", duckdb, 1 / 1.3)

    listing = f"list {version} --out work/rows.parquet --columns"
    duckdb = "DuckDB, unvalidated", _theirs("sensitive", corpus)
    measure("Personal data and secrets", f"{listing} emails,secrets", duckdb, 1.5)
    rensa = "rensa, unchecked", _theirs("near", corpus)
    measure("Near copies", f"{listing} cluster,near_copies", rensa, 1 / 8)
    python = "a Python set", _theirs("overlap", corpus, GSM8K)
    measure(
        "`overlap` with GSM8K", f"overlap {version} --against {GSM8K} --out work", python, 1 / 12
    )
    pycld2 = "pycld2", timed(script("baselines.py", f"language {corpus}"))
    measure("Language", f"{listing} detected_language", pycld2, 1 / 3)

    columns = f"--columns {MAPPED},overlap --against {GSM8K} --out work/rows.parquet"
    following = inputs.real(5, edited_percent=2)[1]
    first = "the first version", timed(attestrum(f"list {version} {columns}"))
    report(
        "Those columns, for a version that is 2% new",
        once(attestrum(f"list {following} {columns}")),
        first,
        ratio=1 / 4,
    )


def _scans(times: int) -> None:
    version = inputs.real(times)[1]
    scan = timed(attestrum(f"scan {version} --against {GSM8K} --out work"))
    report(f"`scan` of {times * 195:,} MB", scan, megabytes=1000)
    both = Timing(scan.seconds + timed(attestrum(f"{version} --export work")).seconds)
    dossier = timed(attestrum(f"dossier {version} --against {GSM8K} --out work"))
    baseline = "`scan` and `--export`", both
    report(f"`dossier` of {times * 195:,} MB", dossier, baseline, ratio=1, megabytes=1000)
    search = timed(attestrum(f"search {version} '{PHRASES[0]}'"))
    report(f"`search` of {times * 195:,} MB", search, megabytes=1000)


def scans() -> None:
    heading("Every column at once")
    _scans(5)


def huge_scans() -> None:
    heading("Every column at once, at ten times the size")
    _scans(50)
