"""zstd from the standard library, which has it from Python 3.14, or from its backport."""

import io
import sys
from typing import IO

if sys.version_info >= (3, 14):
    from compression.zstd import DecompressionParameter, ZstdError, ZstdFile
else:
    from backports.zstd import DecompressionParameter, ZstdError, ZstdFile

__all__ = ["ZstdError", "open_zstd"]


def open_zstd(raw: IO[bytes]) -> io.IOBase:
    return ZstdFile(raw, options={DecompressionParameter.window_log_max: 31})  # For `zstd --long`.
