"""The Python API in a warm process, on a tiny input and a large one."""

import shutil
import time
from collections.abc import Callable

from benchmarks import inputs
from benchmarks.timing import RUNS


def _least(call: Callable[[], object]) -> float:
    def attempt() -> float:
        shutil.rmtree("work", ignore_errors=True)
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    return min(attempt() for _ in range(RUNS))


def _calls(
    old: str, new: str, corpus: str, sealed: str, store: str
) -> dict[str, Callable[[], object]]:
    import attestrum_engine as engine

    audit, stored = engine.audit(old, new, cache=False), engine.audit(sealed, cache=False)
    scope = audit.scope("language = 'de' AND license_spdx IS NULL")
    document_id = stored.rows(stored.scope("input_ordinal = 1000"))["document_id"][0]
    return {
        "compose": lambda: engine.compose(old),
        "diff": lambda: engine.diff(old, new),
        "export": lambda: engine.export([old, new], "work"),
        "audit": lambda: engine.audit(old, new, cache=False),
        "Audit.total": lambda: audit.total(scope),
        "Audit.breakdown`, by `registered_domain": lambda: audit.breakdown(
            "registered_domain", scope
        ),
        "Audit.changes": lambda: audit.changes(scope),
        "Audit.relabels": lambda: audit.relabels(scope),
        "Audit.rows": lambda: audit.rows(scope),
        "save_rows": lambda: engine.save_rows(audit, scope, "work/rows.parquet"),
        "verify": lambda: engine.verify([old]),
        "disclose": lambda: engine.disclose(old, "eu", "work"),
        "seal": lambda: engine.seal(corpus, "work/sealed", store="work/store"),
        "show": lambda: b"".join(engine.show(sealed, document_id, store)),
        "contents`, every batch": lambda: sum(map(len, engine.contents(sealed, store).batches())),
    }


def stages() -> None:
    """Where a seal's time goes, from when its progress callback last hears of each stage."""
    import attestrum_engine as engine

    documents = 10 * inputs.WIKITEXT_DOCUMENTS
    print("\n### A seal's stages, in seconds for a million documents\n")
    print("| | Read, hash, label, store | Merge, root, write |\n|---|---:|---:|")
    for title, store in ("Without the store", None), ("With it", "work/store"):
        shutil.rmtree("work", ignore_errors=True)
        corpus, heard = inputs.text(documents), {}
        start = time.perf_counter()
        engine.seal(
            corpus,
            "work/sealed",
            store=store,
            progress=lambda status, heard=heard: heard.update({status.stage: time.perf_counter()}),
        )
        spans = heard["Sealing"] - start, time.perf_counter() - heard["Sealing"]
        print(
            f"| {title} | {' | '.join(f'{span * 1e6 / documents:.2f}' for span in spans)} |",
            flush=True,
        )


def api() -> None:
    small = _calls(*inputs.tiny(), "demo/v1.jsonl", "demo/v1", "demo/.attestrum")
    large = _calls(*inputs.manifests(), inputs.text(), inputs.sealed_text(), "store")
    print(
        "\n### The Python API, in seconds\n\n| Call | 2,000 rows | 10M rows, or 822,559 documents |\n|---|---:|---:|"
    )
    for name in small:
        print(f"| `{name}` | {_least(small[name]):.3f} | {_least(large[name]):.3f} |", flush=True)
