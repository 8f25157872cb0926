# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# apt: libtiff-dev
# Threads log JSON, while libtiff prints each of its messages in three pieces.
python3 "$here/make_tiffs.py"
cat >server.py <<'END'
import ctypes, json, os, threading
tiff = ctypes.CDLL("libtiff.so")
def serve():
    for request in range(50):
        tiff.TIFFOpen(b"unsorted.tif" if request % 2 else b"absent.tif", b"r")
        os.write(2, json.dumps({"served": request}).encode() + b"\n")
for _ in range(4):
    threading.Thread(target=serve).start()
END

run python3 server.py
python3 - <<'END' || fail "the records are wrong"
import collections, json
records = map(json.loads, open("kept"))
kinds = collections.Counter((r.get("library", "own")[:7], r.get("level")) for r in records)
assert kinds == {("own", None): 200, ("libtiff", "warn"): 100, ("libtiff", "info"): 100}, kinds
END
