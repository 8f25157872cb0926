"""Writes three images with the flaws that libpng and libtiff often complain about."""

import struct
import zlib
from pathlib import Path


def png_chunk(kind: bytes, data: bytes) -> bytes:
    checksum = zlib.crc32(kind + data)
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)


def png_with_a_short_colour_profile(width: int) -> bytes:
    return (
        b"\x89PNG\r\n\x1a\n"
        + png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, 1, 8, 0, 0, 0, 0))
        + png_chunk(b"iCCP", b"profile\0\0" + zlib.compress(b"x"))
        + png_chunk(b"IDAT", zlib.compress(bytes(1 + width)))
        + png_chunk(b"IEND", b"")
    )


def tiff_with_an_unknown_tag(width: int) -> bytes:
    header_size = 8
    tags = {
        256: width,
        257: 1,  # height
        258: 8,  # bits per sample
        262: 1,  # greyscale
        273: header_size,  # where the pixels start
        279: width,  # how many bytes they take
        65000: 0,  # a scanner's own
    }
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    return b"II*\0" + struct.pack("<I", header_size + width) + bytes(width) + directory


logo = png_with_a_short_colour_profile(64)
Path("logo.png").write_bytes(logo)
Path("cut.png").write_bytes(logo[:20])
Path("scan.tif").write_bytes(tiff_with_an_unknown_tag(640))
