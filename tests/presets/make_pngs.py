"""Writes PNG files of one pixel: one for each harmless quirk, and two that are damaged."""

import struct
import zlib


def chunk(kind, data, damage=0):
    checksum = zlib.crc32(kind + data) ^ damage
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)


def write(name, chunks=b"", interlace=0, pixels=bytes(4)):
    with open(name, "wb") as image:
        image.write(b"\x89PNG\r\n\x1a\n")
        image.write(chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, interlace)) + chunks)
        image.write(chunk(b"IDAT", zlib.compress(pixels)) + chunk(b"IEND", b""))


PROFILE = b"p\0\0" + zlib.compress(b"x")
write("profile.png", chunk(b"iCCP", PROFILE))
write("gamma.png", chunk(b"sRGB", b"\0") + chunk(b"gAMA", struct.pack(">I", 100000)))
write("interlaced.png", interlace=1)
write("checksum.png", chunk(b"tEXt", b"a\0b", damage=1))
write("cut.png", pixels=bytes(1))
