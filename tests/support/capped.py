"""Commands in a child process, under caps on memory and CPU time. Going past a cap ends it."""

import io
import json
import os
import subprocess
import sys
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

from tests.support import PROJECT

MEMORY_BYTES = 1500 << 20
CPU_SECONDS = 30
"""For each command. It leaves room for loading libraries and compiling, on a slow machine."""


class Capped:
    """One child serves many commands, since it takes longer to start than they take to run."""

    def __init__(self):
        self._child = None

    def run(self, *arguments, limits=None):
        """The exit code, and all that it printed. `limits` gives some of them other values."""
        self._child = self._child or subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=PROJECT,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"},
        )
        request = [os.getcwd(), list(map(str, arguments)), limits or {}]
        print(json.dumps(request), file=self._child.stdin, flush=True)
        if answer := self._child.stdout.readline():
            return json.loads(answer)
        raise AssertionError(f"The child ended with the status {self.close()}.")

    def close(self):
        child, self._child = self._child, None
        if child:
            child.communicate()
        return child and child.returncode


def _serve():
    import resource

    # Each thread's stack counts as memory, and there are threads for each core.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    from attestrum_tui import cli

    for folder, arguments, limits in map(json.loads, sys.stdin):
        until = int(sum(os.times()[:2])) + CPU_SECONDS
        resource.setrlimit(resource.RLIMIT_CPU, (until, resource.getrlimit(resource.RLIMIT_CPU)[1]))
        output = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with chdir(folder), redirect_stdout(output), redirect_stderr(output), ExitStack() as stack:
            for name, value in limits.items():
                stack.enter_context(patch(f"attestrum_engine.base.limits.{name}", value))
            code = cli.run(arguments)
        sys.stdout.write(json.dumps([code, output.buffer.getvalue().decode()]) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    _serve()
