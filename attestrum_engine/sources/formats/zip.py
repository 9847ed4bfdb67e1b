"""zip, in the order of its central directory."""

import stat
import zipfile
from collections.abc import Iterator

from attestrum_engine.base import limits
from attestrum_engine.base.errors import cause
from attestrum_engine.sources.documents import Item, member_place
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.options import Options


def items(file: SourceFile, raw: Stream, options: Options) -> Iterator[Item]:
    try:
        with file.seekable(raw) as stream, zipfile.ZipFile(stream) as archive:
            for member in archive.infolist():
                if member.filename.endswith("/") or stat.S_ISLNK(member.external_attr >> 16):
                    continue
                if member.file_size > limits.RECORD_BYTES:
                    raise file.too_large(f"the member {member.filename}")
                if member.flag_bits & 1:
                    raise file.fault(f"the member {member.filename} is encrypted")
                with archive.open(member) as content:
                    yield Item(
                        content.read(member.file_size + 1), member_place(file, member.filename), {}
                    )
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise EOFError(cause(error)) from error
