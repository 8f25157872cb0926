# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# apt: python3-opencv gstreamer1.0-plugins-base
python3 "$here/make_tiffs.py"

run python3 "$here/use_opencv.py"
hidden opencv-video-tag opencv-gstreamer-position
only

run python3 "$here/use_opencv.py" fail
shown "'MJPG' is not supported" "can't open/read file" "failed TIFFReadRGBAStrip"
