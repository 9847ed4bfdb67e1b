"""A PostgreSQL server of a test's own, which listens only on a socket in a private folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pg8000.native import Connection

from tests.support import tool


@contextmanager
def connected():
    programs = Path(tool("initdb")).resolve().parent
    # Not in pytest's folder: a socket's path must be short, and another user must get there.
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            run = partial(run, user="nobody", extra_groups=[])
            if run(["test", "-x", programs / "initdb"], check=False).returncode:
                for part in "bin", "lib", "share":
                    shutil.copytree(programs.parent / part, Path(folder, part), symlinks=True)
                programs = Path(folder, "bin")
        locale = ["--locale=C", "--locale-provider=builtin", "--builtin-locale=PG_UNICODE_FAST"]
        run([programs / "initdb", "data", "--no-sync", "-Utest", "-Atrust", "-EUTF8", *locale])
        options = f"-c listen_addresses= -c unix_socket_directories={folder} -p 5432 -c jit=off"
        control = [programs / "pg_ctl", "--pgdata=data", "--log=log"]
        run([*control, "start", "-o", f"{options} -c timezone=UTC0"])
        try:
            socket = f"{folder}/.s.PGSQL.5432"
            with Connection("test", database="postgres", unix_sock=socket) as connection:
                yield connection
        finally:
            run([*control, "stop", "--mode=immediate"])
