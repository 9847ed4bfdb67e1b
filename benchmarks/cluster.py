"""The client's share of a seal on a Dask cluster, which no number of workers makes smaller."""

import os
import shutil
import subprocess
import sys

import psutil

from benchmarks import inputs
from benchmarks.timing import PeakMemory, attestrum

# Both leave more runs than one merge takes. The merge never sees content, so it is kept short.
DOCUMENTS = 4_000_000, 8_000_000
ESTIMATED_DOCUMENTS = 10**10


def cluster() -> None:
    from distributed import LocalCluster  # The other suites would inherit its memory.

    print("\n### A seal on two Dask workers, in CPU seconds\n")
    print("| Documents | Client | Workers | Client's share | Client's MB |\n" + "|---:" * 5 + "|")
    seconds = []
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as loopback:
        for documents in DOCUMENTS:
            source = inputs.short_texts(documents)
            before = _workers_seconds(loopback)
            client, megabytes = _seal(source, loopback.scheduler_address)
            workers = _workers_seconds(loopback) - before
            share = client / (client + workers)
            print(
                f"| {documents:,} | {client:.1f} | {workers:.1f} | {share:.0%} | {megabytes:.0f} |"
            )
            seconds.append(client)
    each = (seconds[1] - seconds[0]) / (DOCUMENTS[1] - DOCUMENTS[0])
    print(
        f"\nEach further million documents costs the client {each * 1e6:.2f} s, which is "
        f"{each * ESTIMATED_DOCUMENTS / 3600:.1f} CPU hours for {ESTIMATED_DOCUMENTS:,}."
    )


def _workers_seconds(loopback) -> float:
    return sum(sum(psutil.Process(one.pid).cpu_times()[:2]) for one in loopback.workers.values())


def _seal(source: str, address: str) -> tuple[float, float]:
    shutil.rmtree("work", ignore_errors=True)
    command = attestrum(f"seal {source} --out work/sealed --store work/store --scheduler {address}")
    before = os.times()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    process.returncode, megabytes = PeakMemory(process.pid).at_exit()
    if process.returncode:
        sys.exit(f"Sealing {source} failed.")
    return sum(os.times()[2:4]) - sum(before[2:4]), megabytes
