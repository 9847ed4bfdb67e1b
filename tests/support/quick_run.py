"""Leaves slow tests and most seeds out, unless ATTESTRUM_ALL_TESTS is set or files are named."""

import os
from collections import Counter

import pytest

QUICK_SEEDS = 2
LEFT_OUT = pytest.StashKey[int]()


def pytest_collection_modifyitems(config, items):
    if os.environ.get("ATTESTRUM_ALL_TESTS") or config.args_source == config.ArgsSource.ARGS:
        return
    quick, left_out, cases = [], [], Counter()
    for item in items:
        cases[item.function] += 1
        slow = item.get_closest_marker("slow")
        is_slow = slow and cases[item.function] > slow.kwargs.get("keep", 0)
        (left_out if is_slow or has_later_seed(item) else quick).append(item)
    items[:] = quick
    config.hook.pytest_deselected(items=left_out)
    config.stash[LEFT_OUT] = len(left_out)
    if hasattr(config, "workeroutput"):  # With xdist, workers collect and another process reports.
        config.workeroutput["left_out"] = len(left_out)


def has_later_seed(item):
    seed = item.callspec.params.get("seed") if hasattr(item, "callspec") else None
    return isinstance(seed, int) and seed >= QUICK_SEEDS


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    if count := getattr(node, "workeroutput", {}).get("left_out"):
        node.config.stash[LEFT_OUT] = count


def pytest_terminal_summary(terminalreporter, config):
    if count := config.stash.get(LEFT_OUT, 0):
        terminalreporter.write_line(
            f"Left out {count:,} slow tests and seeds. `ATTESTRUM_ALL_TESTS=1 make test` runs all."
        )
