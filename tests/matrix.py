"""`make matrix`: runs test_same_bytes.py on the oldest and newest Python and libraries we allow."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

PROJECT = Path(__file__).parents[1]
FOLDER = PROJECT / ".venv-matrix"
OLDEST_PYTHON = "3.11"
VERSIONS = (
    "import sys, polars, pyarrow; print('Python', sys.version.split()[0], 'pyarrow', "
    "pyarrow.__version__, 'polars', polars.__version__)"
)


def program(environment, name):
    return environment / ("Scripts" if os.name == "nt" else "bin") / name


def run(*command):
    return subprocess.run(
        command, cwd=PROJECT, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def newest_python(uv):
    """conda-forge's if micromamba is here, or else the newest that is installed."""
    if shutil.which("micromamba"):
        if not (FOLDER / "python").exists():
            run(
                "micromamba",
                "create",
                "--yes",
                "--quiet",
                "--prefix",
                FOLDER / "python",
                "--channel",
                "conda-forge",
                "python",
            )
        return FOLDER / "python"
    found = json.loads(run(uv, "python", "list", "--only-installed", "--output-format", "json"))
    return max(found, key=lambda one: tuple(one["version_parts"].values()))["path"]


def oldest_libraries():
    needs = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"][
        "dependencies"
    ]
    return [
        f"{match[1]}=={match[2]}"
        for need in needs
        if (match := re.match(r"(pyarrow|polars)>=([\d.]+)", need))
    ]


def main():
    run(sys.executable, "-m", "venv", FOLDER / "uv")
    run(program(FOLDER / "uv", "python"), "-m", "pip", "install", "--quiet", "uv")
    uv, failed = program(FOLDER / "uv", "uv"), False
    for python in OLDEST_PYTHON, newest_python(uv):
        for libraries in oldest_libraries(), []:
            environment = FOLDER / "cell"
            run(uv, "venv", "--quiet", "--clear", "--python", python, environment)
            run(
                uv,
                "pip",
                "install",
                "--quiet",
                "--python",
                environment,
                "--editable",
                ".",
                "pytest",
                "pytest-asyncio",
                *libraries,
            )
            interpreter = program(environment, "python")
            print(run(interpreter, "-c", VERSIONS), end="", flush=True)
            tests = [
                interpreter,
                "-m",
                "pytest",
                "--quiet",
                "tests/test_same_bytes.py",
                *sys.argv[1:],
            ]
            failed |= subprocess.run(tests, cwd=PROJECT).returncode != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
