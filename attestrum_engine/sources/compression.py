"""Decompression that reads every member of a file, and passes over nothing but zero padding."""

import bz2
import io
import lzma
import re
from collections.abc import Callable
from typing import IO, Any, cast

from isal import igzip

from attestrum_engine.base.errors import InputError, cause
from attestrum_engine.manifest.recipe_rules import EVERY_BYTE, recut, refusal

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bzip2", ".xz": "xz"}
_SIGNATURES = {
    "gzip": re.compile(rb"\x1f\x8b\x08"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18.{3}\x00", re.DOTALL),
    "bzip2": re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"),
    "xz": re.compile(rb"\xfd7zXZ\x00"),
}
_READ_BYTES = 1 << 16


def compression_of(start: bytes) -> str | None:
    """By a file's first bytes. Browsers and servers both compress and unpack without renaming."""
    return next((name for name, magic in _SIGNATURES.items() if magic.match(start)), None)


def decompressing(
    compression: str, raw: IO[bytes], name: str, fault: Callable[[str], InputError]
) -> IO[bytes]:
    """`name` is the file's recorded name, and `fault` makes an error that names it."""
    if compression == "gzip":  # This reader is strict already.
        return cast(IO[bytes], igzip.GzipFile(fileobj=raw))  # type: ignore[no-untyped-call]
    if compression == "zstd":
        from attestrum_engine.sources.zstd import ZstdError, decompressor

        members = _Members(raw, decompressor, ZstdError, name, fault)
    elif compression == "bzip2":
        members = _Members(raw, bz2.BZ2Decompressor, OSError, name, fault)
    else:
        members = _Members(raw, lzma.LZMADecompressor, lzma.LZMAError, name, fault)
    return io.BufferedReader(members, _READ_BYTES)


class _Members(io.RawIOBase):
    """The standard library's files end in silence at whatever does not start another member."""

    def __init__(
        self,
        raw: IO[bytes],
        new_decompressor: Callable[[], Any],
        damage: type[Exception],
        name: str,
        fault: Callable[[str], InputError],
    ) -> None:
        self._raw, self._damage, self._name, self._fault = raw, damage, name, fault
        self._new_decompressor = new_decompressor
        self._decompressor = new_decompressor()
        self._is_between_members = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            data = b""
            if self._decompressor.eof:
                if not (data := self._after_padding()):
                    return 0
                self._decompressor, self._is_between_members = self._new_decompressor(), True
            elif self._decompressor.needs_input and not (data := self._raw.read(_READ_BYTES)):
                raise self._failure("it ends before its end mark")
            try:
                piece = self._decompressor.decompress(data, min(len(buffer), 1 << 20))
            except self._damage as error:
                raise self._failure(cause(error)) from error
            if piece:
                self._is_between_members = False
                buffer[: len(piece)] = piece
                return len(piece)

    def _after_padding(self) -> bytes:
        """The start of the next member, if there is one."""
        data: bytes = self._decompressor.unused_data or self._raw.read(_READ_BYTES)
        is_padded = data.startswith(b"\0")
        while data.startswith(b"\0"):
            data = data.lstrip(b"\0") or self._raw.read(_READ_BYTES)
        if data and is_padded:
            recut(EVERY_BYTE, self._name)
        return data

    def _failure(self, problem: str) -> Exception:
        if not self._is_between_members:
            return EOFError(problem)
        problem = f"is damaged: what follows a complete stream can't be decompressed ({problem})"
        return refusal(EVERY_BYTE, self._fault(problem))
