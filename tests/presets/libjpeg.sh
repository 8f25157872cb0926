# shellcheck shell=sh
# apt: libjpeg-turbo-progs
python3 - <<'END'
import random, subprocess
pixels = b"P5 64 64 255\n" + random.Random(1).randbytes(64 * 64)
good = subprocess.run("cjpeg", input=pixels, capture_output=True, check=True).stdout
padded = good.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)
for name, data in {
    "header": padded,
    "scan": good[:-2] + bytes(9) + good[-2:],
    "sos": good.replace(b"\0\x3f\0", b"\0\0\0", 1),
    "revision": good.replace(b"JFIF\0\1", b"JFIF\0\0", 1),
    "cut": good[:1000],
    "padded-and-cut": padded[:1000],
}.items():
    open(name + ".jpg", "wb").write(data)
END

run sh -c 'for name in header scan sos revision; do djpeg -outfile out $name.jpg; done'
hidden libjpeg-header-padding libjpeg-scan-padding libjpeg-sos-parameters libjpeg-jfif-revision
only

run djpeg -outfile out cut.jpg
shown "Premature end of JPEG file"

# The preset's caveat: libjpeg prints only the first warning, and that one is hidden.
run djpeg -outfile out padded-and-cut.jpg
hidden libjpeg-header-padding
only
