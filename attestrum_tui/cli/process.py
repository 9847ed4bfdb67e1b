"""Settings of the whole process, which the engine must leave to whoever embeds it."""

import ctypes
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


def tune_libraries() -> None:
    """Call it before NumPy and pyarrow load."""
    # Its idle threads spin, and we never use it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Unlike pyarrow's usual allocator, these give back what a finished pass has used.
    has_jemalloc = sys.platform == "linux" and os.uname().machine == "x86_64"
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "jemalloc" if has_jemalloc else "system")
    # Or glibc gives each batch's NumPy arrays back to the system, and faults them in for the next.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)
        mallopt(_M_MMAP_THRESHOLD, 16 << 20)
