# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# conda: py-opencv=4.12
python "$here/make_tiffs.py"

run python "$here/use_opencv.py"
hidden opencv-video-tag opencv-moved-sift
only

run python "$here/use_opencv.py" fail
shown "'MJPG' is not supported" "can't open/read file" "failed TIFFReadRGBAStrip"
