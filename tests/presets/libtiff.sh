# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# apt: libtiff-tools
python3 "$here/make_tiffs.py"

run tiffcp unknown.tif unsorted.tif unterminated.tif iptc.tif out.tif
hidden libtiff-unknown-tag libtiff-unsorted-tags libtiff-unterminated-text libtiff-iptc-type
only

run tiffcp cut.tif out.tif
unchanged
