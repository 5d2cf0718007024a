import struct
import zipfile
import zlib

import numpy as np
import pytest

from app.writers import deflating


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("count", [0, 50])
def test_blocks_become_one_member_with_a_true_header(tmp_path, zip64, count):
    random = np.random.default_rng(7)
    blocks = [random.integers(48, 58, random.integers(20_000), np.uint8).tobytes() for _ in range(count)]
    whole, path = b"".join(blocks), tmp_path / "a.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        deflating.write_deflated(archive, "long", blocks, zip64=zip64)
        archive.writestr("next", "after")
    with zipfile.ZipFile(path) as archive:
        assert (archive.read("long"), archive.read("next")) == (whole, b"after")
        packed = archive.getinfo("long").compress_size
    assert packed <= 0.6 * len(whole) + 2

    # zipfile reads only the directory at the end, but a reader of a stream has only this header.
    data = path.read_bytes()
    method, checksum, *sizes, name, extra = struct.unpack_from("<8xH4x3I2H", data)
    if zip64:
        sizes = list(struct.unpack_from("<4x2Q", data, 30 + name))[::-1]
    assert (method, checksum, sizes) == (zipfile.ZIP_DEFLATED, zlib.crc32(whole), [packed, len(whole)])
    assert zlib.decompress(data[30 + name + extra :][:packed], -zlib.MAX_WBITS) == whole
