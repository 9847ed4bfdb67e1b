"""usage: python -m benchmarks [SUITE...]. Inputs are made under .bench, and kept there."""

import compileall
import os
import sys
from pathlib import Path

from benchmarks import api, commands, screens

USUAL = (
    commands.reading,
    commands.sealing,
    screens.app,
    commands.shapes,
    commands.tiny,
    screens.tiny_app,
    api.stages,
    api.api,
)
SUITES = {suite.__name__: suite for suite in (*USUAL, commands.huge, screens.huge_app)}

if unknown := set(sys.argv[1:]) - set(SUITES):
    sys.exit(f"No suite is called {min(unknown)}. Choose from {', '.join(SUITES)}.")
os.environ |= {"COSIGN_PASSWORD": "benchmark", "DVC_NO_ANALYTICS": "1"}
for package in "attestrum_engine", "attestrum_tui":  # As an installer would have.
    compileall.compile_dir(package, quiet=1)
Path(".bench").mkdir(exist_ok=True)
os.chdir(".bench")
for suite in [SUITES[name] for name in sys.argv[1:]] or USUAL:
    suite()
