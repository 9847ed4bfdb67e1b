"""A Dask cluster as the executor of a seal's or an analysis's tasks."""

import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow

from attestrum_engine.base.errors import (
    AttestrumError,
    NetworkError,
    OfflineError,
    UsageError,
    missing_extra,
)
from attestrum_engine.base.executors import Pool
from attestrum_engine.base.messages import Option
from attestrum_engine.base.remote.urls import is_url, shown
from attestrum_engine.base.version import VERSION

WAIT_SECONDS = 15
# Tasks that share a file must cut it into the same blocks, which pyarrow has a say in.
RELEASES = f"attestrum-tui {VERSION} with pyarrow {pyarrow.__version__}"


def require_online(offline: bool) -> None:
    if offline:
        raise OfflineError(
            Option("scheduler"), " needs the network, and ", Option("offline", True), " was given."
        )


@contextmanager
def cluster_pool(
    address: str, workers: int | None, sources: Sequence[str], outputs: Sequence[Path]
) -> Iterator[Pool]:
    try:
        import distributed
    except ImportError as error:
        raise missing_extra(Option("scheduler"), "dask", error) from None
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # We report its failures ourselves.
    try:
        client = distributed.Client(address, timeout=WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NetworkError(f"{shown(address)}: no Dask scheduler answers there.") from error
    try:
        try:
            client.wait_for_workers(1, WAIT_SECONDS)
        except TimeoutError:
            raise NetworkError(f"{shown(address)}: the scheduler has no workers.") from None
        _require_reach(client, sources, outputs)
        # A task has side effects, so Dask must not take two for one.
        yield Pool(client.get_executor(pure=False), workers or sum(client.nthreads().values()))
    except distributed.KilledWorker as error:
        raise AttestrumError(
            "A task killed every worker that tried it, perhaps for want of memory."
        ) from error
    except Exception as error:
        # The first is an OSError, which a block that writes files takes for its own.
        lost = CommClosedError, ClosedClientError, CancelledError
        if not (isinstance(error, lost) or isinstance(error.__cause__, lost)):
            raise
        raise NetworkError(
            f"{shown(address)}: the connection to the scheduler was lost."
        ) from error
    finally:
        client.close()


def _require_reach(client: Any, sources: Sequence[str], outputs: Sequence[Path]) -> None:
    token = f"{os.urandom(8).hex()}.probe"
    for folder in outputs:
        (folder / token).touch()
    answers = client.run(obstacle, RELEASES, sources, outputs, token, on_error="return")
    for folder in outputs:
        (folder / token).unlink()
    for worker, answer in sorted(answers.items()):
        if isinstance(answer, BaseException):
            answer = f"can't run our tasks ({type(answer).__name__}). Install attestrum-tui {VERSION} there."
        if answer:
            raise UsageError(f"The worker at {worker} {answer}")


def obstacle(
    releases: str, sources: Sequence[str], outputs: Sequence[Path], token: str
) -> str | None:
    """Runs on each worker, and says what would keep it from its tasks."""
    shared = "Use storage that every worker mounts at the same path."
    if releases != RELEASES:
        return f"has {RELEASES}, and this machine has {releases}. They must be the same."
    for source in sources:
        if is_url(source):
            from attestrum_engine.base.remote.client import describe

            try:
                describe(source)
            except AttestrumError as error:
                return f"can't read {error}"
        elif not os.access(source, os.R_OK):
            return f"can't read {source}. {shared}"
    for folder in outputs:
        if not (folder / token).exists() or not os.access(folder, os.W_OK):
            return f"can't write to {folder.parent.parent}. {shared}"
    return None
