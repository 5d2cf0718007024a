"""Deflates one large member of a zip on several threads, as pigz does."""

import zlib
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from gpu_pipeline import toolkit

# On coordinates it takes half the time of the usual level, 6, and makes 6 % more bytes.
_LEVEL = 4
_BLOCKS_IN_FLIGHT = 2 * toolkit.WORKERS


def write_deflated(archive: ZipFile, name: str, blocks: Iterable[bytes], *, zip64: bool) -> None:
    """The archive's stream must seek. A block should be far larger than deflate's window of 32 KiB."""
    size = checksum = 0
    entry = ZipInfo(name)
    with archive.open(entry, "w", force_zip64=zip64) as member, ThreadPoolExecutor(toolkit.WORKERS) as pool:
        waiting: deque[Future[bytes]] = deque()
        for block in blocks:
            size, checksum = size + len(block), zlib.crc32(block, checksum)
            waiting.append(pool.submit(_deflated, block, zlib.Z_SYNC_FLUSH))
            if len(waiting) >= _BLOCKS_IN_FLIGHT:
                member.write(waiting.popleft().result())
        member.writelines(one.result() for one in waiting)
        member.write(_deflated(b"", zlib.Z_FINISH))

    # zipfile takes no data that is already deflated. So it went in as stored, and now gets its true header.
    entry.compress_type, entry.file_size, entry.CRC = ZIP_DEFLATED, size, checksum
    assert archive.fp is not None
    archive.fp.seek(entry.header_offset)
    archive.fp.write(entry.FileHeader(zip64))


def _deflated(block: bytes, flush: int) -> bytes:
    """A flush ends on a whole byte, so the results can be joined into one stream."""
    deflater = zlib.compressobj(_LEVEL, wbits=-zlib.MAX_WBITS)
    return deflater.compress(block) + deflater.flush(flush)
