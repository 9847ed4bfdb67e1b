"""The inputs, each made once in the working folder by a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.timing import HERE, attestrum, script

WIKITEXT_DOCUMENTS = 822_559
SHARED = HERE.parent.parent / "shared"


def _made(name: str, command: list[str]) -> str:
    done = Path(f"{name}.done")
    if not done.exists():
        subprocess.run(
            command,
            check=True,
            stdout=sys.stderr,
            env=os.environ | {"PYTHONPATH": str(HERE.parent)},
        )
        done.touch()
    return name


def manifests(rows: int = 10_000_000) -> tuple[str, str]:
    folder = _made(f"manifests-{rows}", script("make_manifests.py", f"{rows} manifests-{rows}"))
    return f"{folder}/old.parquet", f"{folder}/new.parquet"


def text(documents: int = WIKITEXT_DOCUMENTS) -> str:
    return _made(
        f"text-{documents}", script("make_corpus.py", f"{documents} 622 2 text-{documents}")
    )


def short_texts(documents: int) -> str:
    name = f"short-{documents}"
    return _made(name, script("make_corpus.py", f"{documents} 60 8 {name}"))


def shape(name: str, source: str = "") -> str:
    """`name` is a function of make_shapes.py, and may end in a dash and a size."""
    return _made(name, script("make_shapes.py", f"{name} {source}"))


def sealed_text() -> str:
    return _made("sealed", attestrum(f"seal {text()} --out sealed --store store --force"))


def real(times: int, edited_percent: int = 0) -> tuple[str, str]:
    """Debian's manuals in Parquet, and their seal. It needs `apt-get` and ../shared."""
    maker = SHARED / "tools" / "make_real_corpus.py"
    source = _made("real.jsonl", [sys.executable, str(maker), "real.jsonl", "debs"])
    name = f"real-{times}/edited-{edited_percent}"
    Path(name).parent.mkdir(exist_ok=True)
    corpus = _made(
        f"{name}.parquet",
        script("make_real.py", f"{source} {name}.parquet {times} {edited_percent}"),
    )
    return corpus, _made(
        name, attestrum(f"seal {corpus} --out {name} --store real-{times}/.attestrum --force")
    )


def one_long_text() -> str:
    """All of the real corpus as one document."""
    if not Path("long.txt").exists():
        os.link("real.jsonl", "long.txt")
    # A store in the working folder would be in reach of every other input.
    command = "seal long.txt --out long/v1 --store long/.attestrum --whole-files --force"
    return f"{_made('long', attestrum(command))}/v1"


def tiny() -> tuple[str, str]:
    return f"{shape('demo')}/v1", "demo/v2"


def rival(program: str) -> str:
    """DVC and VisiData live apart, so that what they install can't slow our imports."""
    _made("rivals", [sys.executable, "-m", "venv", "rivals"])
    _made(
        "rivals/installed", ["rivals/bin/pip", "install", "--quiet", "dvc", "visidata", "pyarrow"]
    )
    return str(Path("rivals/bin", program).absolute())
