import shutil
import traceback
from contextlib import chdir
from pathlib import Path

import pytest

from attestrum_tui import cli
from tests.support.planted import seal_planted


@pytest.fixture(scope="session")
def sealed_small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    with chdir(folder):
        seal_planted(20)
        assert cli.run(["seal", "new.jsonl", "--out", "kept", "--keep", "language"]) == 0
    return folder


@pytest.fixture
def small(sealed_small):
    """As `planted`, with fewer documents. The manifest `kept` has a kept field."""
    shutil.copytree(sealed_small, Path.cwd(), dirs_exist_ok=True)


@pytest.fixture
def each_case(record_property):
    """Writes each case to a path and checks it. A long search goes on after a fault."""

    def check_each(path, cases, check):
        faults, cases = {}, list(cases)
        record_property("cases", len(cases))
        for number, data in enumerate(cases):
            Path(path).write_bytes(data)
            try:
                check(data)
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                place = tuple((frame.filename, frame.lineno) for frame in frames[:30])
                if place not in faults:
                    (kept := Path(f"case-{number}").absolute()).write_bytes(data)
                    faults[place] = "".join(
                        [*traceback.format_exception(error, limit=-3), f"{kept}\n"]
                    )
        if faults:
            pytest.fail("\n".join(text[-1500:] for text in faults.values()), pytrace=False)

    return check_each
