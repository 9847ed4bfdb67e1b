"""usage: python -m benchmarks [SUITE...]. Inputs are made under .bench, and kept there."""

import compileall
import os
import sys
from pathlib import Path

from benchmarks import api, cluster, commands, content, findings, index, keys, screens

# Those that run in this process come last, as a child inherits its parent's peak memory.
ALL = (
    commands.reading, commands.sealing, screens.app, index.again, content.content, content.scans,
    findings.while_scanning, keys.keys, commands.shapes, commands.tiny,
    screens.tiny_app, commands.huge, screens.huge_app, index.huge_again, content.huge_scans,
    cluster.cluster, api.stages, api.api,
)  # fmt: skip
SUITES = {suite.__name__: suite for suite in ALL}

if unknown := set(sys.argv[1:]) - set(SUITES):
    sys.exit(f"No suite is called {min(unknown)}. Choose from {', '.join(SUITES)}.")
os.environ |= {"COSIGN_PASSWORD": "benchmark", "DVC_NO_ANALYTICS": "1"}
for package in "attestrum_engine", "attestrum_tui":  # As an installer would have.
    compileall.compile_dir(package, quiet=1)
Path(".bench").mkdir(exist_ok=True)
os.chdir(".bench")
os.environ["ATTESTRUM_CACHE"] = os.path.abspath("cache")
for name, suite in SUITES.items():
    if name in sys.argv[1:] or not (sys.argv[1:] or name.startswith("huge")):
        suite()
