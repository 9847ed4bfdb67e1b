"""`make matrix`: test_same_bytes.py on the oldest and newest Python and libraries that we allow."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[1]
FOLDER = PROJECT / ".venv-matrix"
OLDEST_PYTHON = "3.11"
VERSIONS = """
import sys, numba, polars, pyarrow
print("Python", sys.version.split()[0], "pyarrow", pyarrow.__version__, "polars", polars.__version__)
print("numba", numba.__version__)
"""
NUMPY_FEATURES = """
import numpy
print(*numpy.show_config("dicts")["SIMD Extensions"].get("found", []))
"""


def program(environment, name):
    return FOLDER / environment / ("Scripts" if os.name == "nt" else "bin") / name


def run(*command):
    return subprocess.check_output(command, cwd=PROJECT, text=True)


def pythons():
    """Newest first: conda-forge's if micromamba is here, or else those that are installed."""
    if not shutil.which("micromamba"):
        found = json.loads(
            run(
                program("uv", "uv"), "python", "list", "--only-installed", "--output-format", "json"
            )
        )
        found.sort(key=lambda one: tuple(one["version_parts"].values()), reverse=True)
        yield from (one["path"] for one in found)
        return
    wanted, prefix = "python", FOLDER / "python"
    while True:
        shutil.rmtree(prefix, ignore_errors=True)
        run(
            "micromamba",
            "create",
            "--yes",
            "--quiet",
            "--prefix",
            prefix,
            "--channel",
            "conda-forge",
            wanted,
        )
        yield prefix
        wanted = (
            "python<"
            + run(
                program("python", "python"), "-c", "import sys; print('3.%d' % sys.version_info[1])"
            ).strip()
        )


def has_wheels(python):
    resolve = (
        program("uv", "uv"),
        "pip",
        "compile",
        "--only-binary",
        ":all:",
        "--python",
        python,
        "pyproject.toml",
    )
    return subprocess.run(resolve, cwd=PROJECT, capture_output=True).returncode == 0


def without_vector_instructions(interpreter):
    """For Numba, NumPy and Arrow: none beyond those that every processor of its family has."""
    return {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_LOOP_VECTORIZE": "0",
        "NPY_DISABLE_CPU_FEATURES": run(interpreter, "-c", NUMPY_FEATURES).strip(),
        "ARROW_USER_SIMD_LEVEL": "NONE",
    }


def passes(python, resolution):
    """`lowest-direct` takes the oldest allowed release of each library that has a wheel."""
    uv, interpreter = program("uv", "uv"), program("cell", "python")
    run(uv, "venv", "--quiet", "--clear", "--python", python, FOLDER / "cell")
    install = uv, "pip", "install", "--quiet", "--python", FOLDER / "cell", "--only-binary", ":all:"
    run(*install, "--resolution", resolution, "--requirements", "pyproject.toml")
    run(*install, "--no-deps", "--no-binary", "attestrum-tui", "--editable", ".")
    run(*install, "pytest", "pytest-asyncio")
    print(run(interpreter, "-c", VERSIONS), end="", flush=True)
    tests = [interpreter, "-m", "pytest", "--quiet", "tests/test_same_bytes.py", *sys.argv[1:]]
    runs = [(tests, {}), ([*tests, "-k", "content"], without_vector_instructions(interpreter))]
    codes = [
        subprocess.run(one, cwd=PROJECT, env=os.environ | more).returncode for one, more in runs
    ]
    return not any(codes)


if __name__ == "__main__":
    run(sys.executable, "-m", "venv", FOLDER / "uv")
    run(program("uv", "python"), "-m", "pip", "install", "--quiet", "uv")
    cells = [
        (python, resolution)
        for python in (OLDEST_PYTHON, next(filter(has_wheels, pythons())))
        for resolution in ("lowest-direct", "highest")
    ]
    sys.exit(sum(not passes(*cell) for cell in cells))
