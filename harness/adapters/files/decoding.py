"""A text file's content as UTF-8."""

import codecs
import gzip
import os
import zlib
from io import BufferedReader

from harness.adapters.files import limits
from harness.contract.data import Check
from harness.contract.errors import UsageError

_PIECE = 2**25


def read_utf8(file: BufferedReader, encoding: str | None) -> tuple[bytes, list[Check]]:
    size = os.fstat(file.fileno()).st_size
    limits.check_bytes(size, limits.MOST_BYTES)
    content = _unzipped(file, size) if file.peek(2)[:2] == b"\x1f\x8b" else file.read(size or limits.MOST_BYTES + 1)
    limits.check_bytes(len(content), limits.MOST_BYTES)
    checks = []
    if encoding or not content.isascii():
        chosen = encoding or _detected(content)
        try:
            content = content.decode(chosen).encode()
        except UnicodeError as error:
            raise UsageError(f"it is not {chosen} text ({error}). Name its encoding with --encoding.") from None
        if chosen == "cp1252" and not encoding:
            text = "The file is read as Western European Windows text (cp1252). --encoding overrides this."
            checks.append(Check("read_encoding", text))
    if b"\0\0" in content[:16] or content[:200].count(0) > 40:
        raise UsageError("it is not a table of text. Save it as CSV, Parquet or Excel, or pass --encoding.")
    return content.removeprefix(codecs.BOM_UTF8), checks


def _detected(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # A table is no prose, so how orderly it looks must not disqualify an encoding.
    found = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100, preemptive_behaviour=False)
    fitting = [name for match in found for name in match.could_be_from_charset]
    if not fitting:
        raise UsageError("it is not UTF-8, UTF-16 or cp1252 text. Name its encoding with --encoding.")
    # The library's own favourite is sometimes cp1252 for valid UTF-8.
    return min(fitting, key=["utf_8", "utf_16", "cp1252"].index)


def _unzipped(file: BufferedReader, size: int) -> bytes:
    pieces, total = [], 0
    try:
        with gzip.open(file) as stream:
            while piece := stream.read(_PIECE):
                pieces.append(piece)
                total += len(piece)
                # Far past the limit, the ratio so far settles it without unpacking the rest.
                expected = total * size / file.tell() if size else total
                limits.check_bytes(expected if expected > 1.5 * limits.MOST_BYTES else total, limits.MOST_BYTES)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UsageError(f"it is cut short or damaged ({error}). Copy or compress it again.") from None
    return b"".join(pieces)
