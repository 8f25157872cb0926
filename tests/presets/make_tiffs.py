"""Writes TIFF files: one for each harmless quirk, and cut.tif, which is truncated."""

import struct

ASCII, SHORT, LONG, FLOAT = 2, 3, 4, 11
STRIP_OFFSETS, SAMPLES, STRIP_BYTES, SOFTWARE, IPTC = 273, 277, 279, 305, 33723
# Type, count and value of each tag.
PLAIN = {
    256: (SHORT, 1, 1),  # ImageWidth
    257: (SHORT, 1, 1),  # ImageLength
    258: (SHORT, 1, 8),  # BitsPerSample
    259: (SHORT, 1, 1),  # Compression
    262: (SHORT, 1, 1),  # PhotometricInterpretation
    STRIP_OFFSETS: (LONG, 1, 8),
    SAMPLES: (SHORT, 1, 1),
    278: (SHORT, 1, 1),  # RowsPerStrip
    STRIP_BYTES: (LONG, 1, 1),
}


def write(name, changes, reverse=False):
    tags = sorted({**PLAIN, **changes}.items(), reverse=reverse)
    with open(name, "wb") as image:
        image.write(b"II*\0" + struct.pack("<I", 16) + bytes(8) + struct.pack("<H", len(tags)))
        for tag, entry in tags:
            image.write(struct.pack("<HHII", tag, *entry))
        image.write(bytes(4))


write("unknown.tif", {50000: (SHORT, 1, 1)})
write("unsorted.tif", {}, reverse=True)
write("unterminated.tif", {SOFTWARE: (ASCII, 4, 0x61616161)})
write("iptc.tif", {IPTC: (FLOAT, 1, 0)})
write("bands.tif", {SAMPLES: (SHORT, 1, 4), STRIP_BYTES: (LONG, 1, 4)})
write("cut.tif", {STRIP_OFFSETS: (LONG, 1, 8000)})
